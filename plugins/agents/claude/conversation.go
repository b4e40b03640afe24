package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Each of our control requests is sent once, so its subtype is also its id.
const (
	initialize    = "initialize"
	setMCPServers = "mcp_set_servers"
	interrupt     = "interrupt"
)

// conversation is one prompt and all that follows, up to its last result. Only the goroutine in converse changes
// it, but for tells.
type conversation struct {
	work sdk.Work
	// userDir is Claude Code's config folder.
	userDir    string
	supervisor sdk.Supervisor
	program    *agentproc.Program
	tracker    *agentproc.CallTracker

	calls    map[string]toolCall
	spending *spending
	tells    *tells
	lastSaid string
	// answers are the results of the turns that went well. betweenTurns says that no turn has begun since the last.
	answers      []string
	betweenTurns bool
	account      account
	// commands are what a prompt can start with "/name".
	commands []command
	// lastReply is the main agent's last assistant line, which says whether the call to the model failed.
	lastReply line
	limit     rateLimit
	// startingSkill is true from when a skill is sent until the main agent starts.
	startingSkill bool
	// forkedSkill is set when the conversation was left because its skill started as a subagent.
	forkedSkill *line
}

func (c *conversation) converse(ctx context.Context) sdk.Result {
	// An interrupt ends the running command, and still gives a result with the cost.
	defer context.AfterFunc(ctx, c.interrupt)()
	telling, stopTelling := context.WithCancel(ctx)
	defer stopTelling()
	// A tell must not come before the prompt, nor go to a program that is left because its skill forks.
	startTelling := sync.OnceFunc(func() { go c.sendTells(telling) })

	c.program.Send(initializeRequest())
	for line := range agentproc.Messages[line](c.program) {
		if c.startingSkill && line.Subtype == "task_started" && line.TaskPrompt != "" {
			c.forkedSkill = &line
			c.program.Terminate()
			return agentproc.Failed(errors.New("the skill started as a subagent"))
		}
		if line.Type == "system" && line.Subtype == "init" {
			startTelling()
		}
		c.observeHeard(line)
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
			if c.endTurn(line); !line.isSuccess() {
				return c.failedResult(line)
			}
		default:
			c.handleEvent(line)
		}
		if c.betweenTurns && c.tells.closeIfIdle() {
			return sdk.Result{Summary: c.summary()}
		}
	}
	result := agentproc.Failed(c.program.EndedEarly())
	result.Summary = c.summary()
	return result
}

// interrupt ends the turn, and keeps the tells in Claude Code's queue from beginning another.
func (c *conversation) interrupt() { c.program.Send(request(interrupt, object{"cancel_queued": true})) }

// summary joins the last message of each turn, since the first may have been the whole result.
func (c *conversation) summary() string {
	return strings.TrimSpace(strings.Join(c.answers, "\n\n") + "\n\n" + c.lastSaid)
}

func request(subtype string, fields object) object {
	fields["subtype"] = subtype
	return object{"type": "control_request", "request_id": subtype, "request": fields}
}

func initializeRequest() object {
	return request(initialize, object{"hooks": object{
		"PreToolUse": []object{{"hookCallbackIds": []string{"ask"}, "onFailure": "block"}},
	}})
}

// check returns an error if the reply is a refusal, or shows that the program cannot be supervised.
func (r controlResponse) check() error {
	switch {
	case r.Error != "":
		return fmt.Errorf("the agent's program refused %s: %s", r.RequestID, r.Error)
	case r.RequestID != initialize:
		return nil
	case !r.Response.HooksFailClosed:
		return errTooOld
	case !r.Response.HooksApplied:
		return errors.New("this Claude Code did not take the hook that puts every tool call to Veglia: " +
			"see whether the profile's args or an administrator's settings turn hooks off")
	}
	return nil
}

// continueOpening sends the next message of the opening, once the last has been answered. The order is our
// hook, then the MCP servers, then the prompt.
func (c *conversation) continueOpening(ctx context.Context, reply controlResponse) error {
	if reply.RequestID != initialize && reply.RequestID != setMCPServers {
		return nil
	}
	if err := cmp.Or(reply.check(), ctx.Err()); err != nil {
		return err
	}
	if reply.RequestID == initialize {
		c.account, c.commands = reply.Response.Account, reply.Response.Commands
		c.spending.subscription = c.account.isSubscription()
		if len(c.work.MCPServers) > 0 && !c.work.NoTools {
			c.program.Send(request(setMCPServers, object{"servers": mcpServers(c.work.MCPServers)}))
			return nil
		}
	}
	for _, server := range slices.Sorted(maps.Keys(reply.Response.ErrorsByServer)) {
		c.program.MissingServer(server, reply.Response.ErrorsByServer[server])
	}
	c.sendPrompt()
	return nil
}

// handleEvent passes on what the agent says, does and spends.
func (c *conversation) handleEvent(line line) {
	switch {
	case line.Type == "system" && line.Subtype == "init":
		c.startingSkill, c.betweenTurns = false, false
		if !c.work.NoTools {
			c.supervisor.Observe(sdk.Event{Session: line.Session})
		}
		for _, server := range line.Servers {
			if server.Status != "connected" {
				c.program.MissingServer(server.Name, server.Status)
			}
		}
	case line.Type == "system" && line.Subtype == "api_retry":
		c.program.Note("the call to the model failed (%s), attempt %d", line.Error, line.Attempt)
	case line.Type == "rate_limit_event":
		c.limit = line.RateLimit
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
		c.lastReply = line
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

func (c *conversation) endTurn(end line) {
	if usage := c.spending.final(end.Spent); usage != nil {
		c.supervisor.Observe(sdk.Event{Usage: usage})
	}
	if end.isSuccess() {
		// A call that is still open has ended too. Its result was on a line too long to read.
		c.tracker.FinishAll()
		c.answers, c.lastSaid, c.betweenTurns = append(c.answers, end.Result), "", true
	}
}

func (c *conversation) failedResult(end line) sdk.Result {
	if c.tells.close() {
		c.interrupt()
	}

	result := sdk.Result{Summary: c.summary(), Detail: cmp.Or(end.Result, strings.Join(end.Errors, "\n"), end.Subtype)}
	if result.Failure = c.failureOf(end, result.Detail); result.Failure == sdk.FailedUsageLimit {
		result.ResetsAt, result.LimitsModel = c.limit.resetTime(), c.limit.isOfOneModel()
	}
	return result
}
