package codex

import (
	"cmp"
	"context"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	commandApproval = "item/commandExecution/requestApproval"
	patchApproval   = "item/fileChange/requestApproval"
)

// answer handles a request from Codex. An error reply refuses whatever was asked.
func (c *conversation) answer(request message) {
	given := request.Params
	switch request.Method {
	case commandApproval:
		if given.Command != "" && cmp.Or(given.Kind, "command") == "command" {
			action := commandAction(given.Command, cmp.Or(given.Dir, c.work.Dir), c.shells)
			c.decide(request, given.ItemID, action, approvalResponse)
			return
		}
	case patchApproval:
		// The request has no paths: they came with the item.
		if patch := c.takeStarted(func(i item) bool { return i.ID == given.ItemID }); len(patch.Changes) > 0 {
			c.decide(request, patch.ID, patchAction(patch.Changes, c.work.Dir), approvalResponse)
			return
		}
	case "mcpServer/elicitation/request":
		// An MCP server can send such a request too, so it is believed only when it matches a tool call that
		// has begun.
		call := c.takeStarted(func(i item) bool {
			return given.Meta.Kind == "mcp_tool_call" && i.Server == given.Server && i.Tool == given.Meta.Tool
		})
		if call.ID != "" {
			call.Arguments = given.Meta.Arguments
			c.decide(request, call.ID, mcpAction(call, c.work.Dir), elicitationResponse)
			return
		}
	case "item/tool/requestUserInput":
		action := questionAction(given.Questions, c.work.Dir)
		c.decide(request, given.ItemID, action, func(permission sdk.Permission) object {
			// No item will complete for a question, so it is finished here.
			c.tracker.Finish(given.ItemID)
			return questionResponse(given.Questions, permission)
		})
		return
	}
	c.supervisor.Observe(sdk.Event{Trouble: &sdk.Trouble{
		Kind: sdk.OtherTrouble, Detail: "a request that Veglia cannot evaluate was refused: " + request.Method,
	}})
	c.program.Send(object{"id": request.ID, "error": object{
		"code": -32601, "message": "Veglia cannot evaluate this request",
	}})
}

// decide asks the supervisor in the background. It replies with the response that result builds from the
// permission.
func (c *conversation) decide(request message, call string, action sdk.Action, result func(sdk.Permission) object) {
	ownThread := c.thread
	c.tracker.Serve(string(request.ID), func(ctx context.Context) {
		permission := sdk.Permission{Message: "This run works only in the environment " + environmentID + "."}
		if c.staysInSandbox(request) {
			permission = c.tracker.Permit(ctx, call, action)
		}
		if ctx.Err() != nil {
			return
		}
		if !permission.Allowed && permission.Message != "" {
			// A decline cannot carry its reason. Some subagents take no input, and then the main agent is told.
			if c.addToHistory(request.Params.Thread, "developer", permission.Message) != nil {
				reason := "An action of one of your subagents was refused. " + permission.Message
				_ = c.addToHistory(ownThread, "developer", reason)
			}
		}
		c.program.Send(object{"id": request.ID, "result": result(permission)})
	})
}

func acceptOrDecline(permission sdk.Permission) string {
	if permission.Allowed {
		return "accept"
	}
	return "decline"
}

func approvalResponse(permission sdk.Permission) object {
	return object{"decision": acceptOrDecline(permission)}
}

func elicitationResponse(permission sdk.Permission) object {
	return object{"action": acceptOrDecline(permission), "content": object{}}
}

func questionResponse(questions []question, permission sdk.Permission) object {
	given := object{}
	if permission.Allowed {
		for i := range min(len(questions), len(permission.Choices)) {
			given[questions[i].ID] = object{"answers": permission.Choices[i : i+1]}
		}
	}
	return object{"answers": given}
}
