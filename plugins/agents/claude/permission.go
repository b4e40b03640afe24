package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// answer handles a request from Claude Code.
//
// Each tool call comes twice. First comes our hook, which sees every call and knows its folder, and always says
// "ask". That makes Claude Code send can_use_tool, where the call is decided: that request has the final input,
// waits without a time limit, and hands a refusal to the model word for word.
func (c *conversation) answer(id string, request controlRequest) {
	switch request.Subtype {
	case "hook_callback":
		var input hookInput
		_ = json.Unmarshal(request.Input, &input) // Without a folder, the job's is taken.
		call := c.calls[request.Call]
		call.dir = input.Dir
		c.calls[request.Call] = call
		c.reply(id, object{"hookSpecificOutput": object{"hookEventName": "PreToolUse", "permissionDecision": "ask"}})
	case "can_use_tool":
		call := toolCall{tool: request.Tool, input: request.Input, dir: cmp.Or(c.calls[request.Call].dir, c.work.Dir)}
		c.tracker.Serve(id, func(ctx context.Context) {
			action := call.action()
			permission := c.tracker.Permit(ctx, request.Call, action)
			// After a withdrawal or a stop, an answer would only make the model go on.
			if ctx.Err() == nil {
				c.reply(id, permissionResponse(c.work, call, action, permission))
			}
		})
	default:
		c.program.Send(object{"type": "control_response", "response": object{
			"subtype": "error", "request_id": id, "error": "Veglia does not answer " + request.Subtype,
		}})
	}
}

func (c *conversation) reply(id string, response object) {
	c.program.Send(object{"type": "control_response", "response": object{
		"subtype": "success", "request_id": id, "response": response,
	}})
}

func permissionResponse(work sdk.Work, call toolCall, action sdk.Action, permission sdk.Permission) object {
	if !permission.Allowed {
		return object{"behavior": "deny", "message": cmp.Or(permission.Message, "This action was refused.")}
	}
	given := call.arguments()
	switch {
	case len(action.Questions) > 0:
		// Answers that the model wrote into its own question are replaced.
		answers := map[string]string{}
		for i := range min(len(action.Questions), len(permission.Choices)) {
			answers[action.Questions[i].Text] = permission.Choices[i]
		}
		given["answers"], _ = json.Marshal(answers)
	case call.tool == "Skill" && strings.Contains(given.text("args"), "@"):
		// Claude Code may paste in what an @name stands for, such as an MCP resource, with no call to ask about.
		given["args"], _ = json.Marshal(regexp.MustCompile(`(^|[^\w])@`).ReplaceAllString(given.text("args"), `$1\@`))
	case call.tool == sdk.ToolBash && isRoutineTimeout(given["timeout"]):
		given["timeout"], _ = json.Marshal(commandTimeout(work))
	default:
		return object{"behavior": "allow"}
	}
	return object{"behavior": "allow", "updatedInput": given}
}

// finish tells the supervisor how a call ended. A call that was never asked about was usually stopped by a
// native rule, or failed Claude Code's checks of its input. But an administrator's settings and hooks can let a
// call run without permission, and that is passed on as unasked.
func (c *conversation) finish(result block, decisions []decision) {
	call := c.calls[result.Call]
	delete(c.calls, result.Call)
	c.supervisor.Observe(sdk.Event{Output: agentproc.Line(result.Content.text())})
	status := c.tracker.Finish(result.Call)
	if status == agentproc.Permitted || call.tool == "" {
		return
	}

	var decided decision
	if i := slices.IndexFunc(decisions, func(d decision) bool { return d.Call == result.Call }); i >= 0 {
		decided = decisions[i]
	}
	call.dir = cmp.Or(call.dir, c.work.Dir)
	// There is no diff here: it would copy a protected file into the records.
	action := call.actionWithoutDiff()
	deniedByRule := decided.Permission.Decision == "reject" && decided.Permission.Source == "config"
	switch {
	case status == agentproc.NeverAsked && deniedByRule:
		c.supervisor.Observe(sdk.Event{Blocked: &action})
	case decided.Permission.Decision == "accept" || !result.IsError:
		c.supervisor.Observe(sdk.Event{Unasked: &action})
	}
}
