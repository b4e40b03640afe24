package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Each of our control requests is sent once, so its subtype is also its id.
const (
	initialize    = "initialize"
	setMCPServers = "mcp_set_servers"
	interrupt     = "interrupt"
)

// conversation is one prompt and all that follows, up to its result. Only the goroutine in converse changes it.
type conversation struct {
	work       sdk.Work
	supervisor sdk.Supervisor
	program    *agentproc.Program
	tracker    *agentproc.CallTracker

	calls    map[string]toolCall
	spending *spending
	lastSaid string
	// modelFailure is why the last call to the model failed. It is empty if it did not.
	modelFailure sdk.FailureKind
	// limited says that a subscription is used up, until resetsAt.
	limited  bool
	resetsAt time.Time
}

func (c *conversation) converse(ctx context.Context) sdk.Result {
	// An interrupt ends the running command, and still gives a result with the cost.
	defer context.AfterFunc(ctx, func() { c.request(interrupt, object{}) })()

	c.request(initialize, object{"hooks": object{
		"PreToolUse": []object{{"hookCallbackIds": []string{"ask"}, "onFailure": "block"}},
	}})
	for line := range agentproc.Messages[line](c.program) {
		switch line.Type {
		case "control_response":
			if err := c.continueOpening(ctx, line.Response); err != nil {
				return agentproc.Failed(err)
			}
		case "control_request":
			c.answer(line.RequestID, line.Request)
		case "control_cancel_request":
			c.tracker.Withdraw(line.RequestID)
		case "result":
			return c.resultOf(line)
		default:
			c.handleEvent(line)
		}
	}
	result := agentproc.Failed(c.program.EndedEarly())
	result.Summary = c.lastSaid
	return result
}

func (c *conversation) request(subtype string, fields object) {
	fields["subtype"] = subtype
	c.program.Send(object{"type": "control_request", "request_id": subtype, "request": fields})
}

// continueOpening sends the next message of the opening, once the last has been answered. The order is our
// hook, then the MCP servers, then the prompt.
func (c *conversation) continueOpening(ctx context.Context, reply controlResponse) error {
	switch {
	case reply.RequestID != initialize && reply.RequestID != setMCPServers:
		return nil
	case reply.Error != "":
		return fmt.Errorf("the agent's program refused %s: %s", reply.RequestID, reply.Error)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if reply.RequestID == initialize {
		if !reply.Response.HooksApplied || !reply.Response.HooksFailClosed {
			return errors.New("this Claude Code cannot put every tool call to Veglia: update it with `claude update`")
		}
		c.spending.subscription = reply.Response.Account.isSubscription()
		if len(c.work.MCPServers) > 0 && !c.work.NoTools {
			c.request(setMCPServers, object{"servers": mcpServers(c.work.MCPServers)})
			return nil
		}
	}
	for _, server := range slices.Sorted(maps.Keys(reply.Response.ErrorsByServer)) {
		c.program.MissingServer(server, reply.Response.ErrorsByServer[server])
	}
	// Without client_composed, an @file or /skill in the prompt would be expanded unasked.
	prompt := object{"role": "user", "content": c.work.Prompt}
	c.program.Send(object{"type": "user", "client_composed": true, "message": prompt})
	return nil
}

// handleEvent passes on what the agent says, does and spends.
func (c *conversation) handleEvent(line line) {
	switch {
	case line.Type == "system" && line.Subtype == "init":
		c.supervisor.Observe(sdk.Event{Session: line.Session})
		for _, server := range line.Servers {
			if server.Status != "connected" {
				c.program.MissingServer(server.Name, server.Status)
			}
		}
	case line.Type == "system" && line.Subtype == "api_retry":
		c.program.Note("the call to the model failed (%s), attempt %d", line.Error, line.Attempt)
	case line.Type == "rate_limit_event":
		c.limited, c.resetsAt = line.RateLimit.Status == "rejected", time.Time{}
		if line.RateLimit.ResetsAt > 0 {
			c.resetsAt = time.Unix(line.RateLimit.ResetsAt, 0)
		}
	case line.Type == "stream_event" && line.Event.Type == "message_delta":
		c.countTokens(message{ID: line.MessageID, Usage: line.Event.Usage})
	case line.Type == "assistant":
		c.handleAssistant(line)
	case line.Type == "user":
		for _, block := range line.Message.Content {
			if block.Type == "tool_result" {
				c.finish(block, line.Decisions)
			}
		}
	}
}

// handleAssistant takes a reply of the model: its text, the tool calls that it makes, and its tokens. A
// subagent's text is only output, and never the run's last message.
func (c *conversation) handleAssistant(line line) {
	mainAgent, text := line.Parent == "", line.Message.Content.text()
	if mainAgent {
		c.modelFailure = failureOf(line)
	}
	switch {
	case text == "":
	case mainAgent && line.Error == "":
		c.lastSaid = text
		c.supervisor.Observe(sdk.Event{Said: text})
	default:
		c.supervisor.Observe(sdk.Event{Output: agentproc.Line(text)})
	}
	for _, block := range line.Message.Content {
		if block.Type == "tool_use" {
			c.calls[block.ID] = toolCall{tool: block.Tool, input: block.Input, dir: c.calls[block.ID].dir}
		}
	}
	c.countTokens(line.Message)
}

func (c *conversation) countTokens(reply message) {
	if c.spending.add(reply) {
		c.supervisor.Observe(sdk.Event{Usage: c.spending.estimated()})
	}
}

// failureOf says why the call to the model behind an assistant line failed, if it did. The result line cannot
// be used for this, since it says only "api_error".
func failureOf(line line) sdk.FailureKind {
	if line.APIError == "usage_limit_reached" {
		return sdk.FailedUsageLimit
	}
	switch line.Error {
	case "authentication_failed", "oauth_org_not_allowed":
		return sdk.FailedLogin
	case "billing_error":
		return sdk.FailedCredit
	case "rate_limit", "server_error", "overloaded":
		return sdk.FailedProvider
	}
	return ""
}

func (c *conversation) resultOf(end line) sdk.Result {
	if usage := c.spending.final(end.Spent); usage != nil {
		c.supervisor.Observe(sdk.Event{Usage: usage})
	}
	if !end.IsError && end.Subtype == "success" {
		// A call that is still open has ended too. Its result was on a line too long to read.
		c.tracker.FinishAll()
		return sdk.Result{Summary: end.Result}
	}

	result := sdk.Result{
		Summary: c.lastSaid,
		Failure: cmp.Or(c.modelFailure, sdk.FailedOther),
		Detail:  cmp.Or(end.Result, strings.Join(end.Errors, "\n"), end.Subtype),
	}
	switch {
	case end.Subtype == "error_max_budget_usd":
		result.Failure = sdk.FailedBudget
	case c.work.Session != "" && strings.Contains(result.Detail, "No conversation found"):
		result.Failure = sdk.FailedSession
	case c.modelFailure == sdk.FailedUsageLimit || c.modelFailure == sdk.FailedProvider && c.limited:
		result.Failure, result.ResetsAt = sdk.FailedUsageLimit, c.resetsAt
	}
	return result
}
