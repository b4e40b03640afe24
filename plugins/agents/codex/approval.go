package codex

import (
	"cmp"
	"context"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// answer handles a request from Codex. An error reply refuses whatever was asked.
func (c *conversation) answer(request message) {
	given := request.Params
	switch request.Method {
	case "item/commandExecution/requestApproval":
		if given.Command != "" && cmp.Or(given.Kind, "command") == "command" {
			c.decide(request, given.ItemID, commandAction(given.Command, cmp.Or(given.Dir, c.work.Dir)), decision)
			return
		}
	case "item/fileChange/requestApproval":
		// The request has no paths: they came with the item.
		if patch := c.claim(func(i item) bool { return i.ID == given.ItemID }); len(patch.Changes) > 0 {
			c.decide(request, patch.ID, patchAction(patch.Changes, c.work.Dir), decision)
			return
		}
	case "mcpServer/elicitation/request":
		// A server can send such a request too, so it counts only for a call that has begun.
		call := c.claim(func(i item) bool {
			return given.Meta.Kind == "mcp_tool_call" && i.Server == given.Server && i.Tool == given.Meta.Tool
		})
		if call.ID != "" {
			call.Arguments = given.Meta.Arguments
			c.decide(request, call.ID, mcpAction(call, c.work.Dir), elicited)
			return
		}
	case "item/tool/requestUserInput":
		c.decide(request, given.ItemID, questionAction(given.Questions, c.work.Dir), func(permission sdk.Permission) object {
			// A question has no item that would report its end.
			c.tracker.Finish(given.ItemID)
			return answers(given.Questions, permission)
		})
		return
	}
	c.program.Note("refused a request that cannot be judged: %s", request.Method)
	c.program.Send(object{"id": request.ID, "error": object{"code": -32601, "message": "Veglia cannot judge this request"}})
}

// decide asks the supervisor in the background, and replies with what result makes of its answer.
func (c *conversation) decide(request message, call string, action sdk.Action, result func(sdk.Permission) object) {
	ownThread := c.thread
	c.tracker.Serve(string(request.ID), func(ctx context.Context) {
		permission := c.tracker.Permit(ctx, call, action)
		if ctx.Err() != nil {
			return
		}
		if !permission.Allowed && permission.Message != "" {
			// Some subagents take no input from us. The agent that started them is told instead.
			if c.explain(request.Params.Thread, permission.Message) != nil {
				_ = c.explain(ownThread, "An action of one of your subagents was refused. "+permission.Message)
			}
		}
		c.program.Send(object{"id": request.ID, "result": result(permission)})
	})
}

// explain gives the model the reason for a refusal, which a decline cannot carry.
func (c *conversation) explain(thread, reason string) error {
	return c.client.call("thread/inject_items", object{"threadId": thread, "items": []object{{
		"type": "message", "role": "developer", "content": []object{{"type": "input_text", "text": reason}},
	}}}, nil)
}

func acceptOrDecline(permission sdk.Permission) string {
	if permission.Allowed {
		return "accept"
	}
	return "decline"
}

func decision(permission sdk.Permission) object {
	return object{"decision": acceptOrDecline(permission)}
}

func elicited(permission sdk.Permission) object {
	return object{"action": acceptOrDecline(permission), "content": object{}}
}

func answers(questions []question, permission sdk.Permission) object {
	given := object{}
	if permission.Allowed {
		for i := range min(len(questions), len(permission.Choices)) {
			given[questions[i].ID] = object{"answers": permission.Choices[i : i+1]}
		}
	}
	return object{"answers": given}
}
