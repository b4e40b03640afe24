package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// askingGrace is how long a call may be in progress before it counts as unasked. Some agents
// announce a call as in progress, and only then ask.
const askingGrace = time.Second

// toolCall is what is known of one call. An update may leave out every field but the id.
type toolCall struct {
	id     protocol.ToolCallId
	fields map[string]json.RawMessage
	// running is how the call looked when it began. Its result replaces some fields.
	running *sdk.Action
	// asked, refused and reported say what the supervisor has been told.
	asked, refused, reported bool
}

func (c *conversation) merge(id protocol.ToolCallId, update any) *toolCall {
	if c.calls[id] == nil {
		c.calls[id] = &toolCall{id: id, fields: map[string]json.RawMessage{}}
	}
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(update) // It was decoded from JSON.
	_ = json.Unmarshal(encoded, &fields)
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	maps.Copy(c.calls[id].fields, fields)
	return c.calls[id]
}

// watch follows a call's status, to tell the supervisor what it was not asked and what has ended.
func (c *conversation) watch(call *toolCall) {
	known := call.details()
	switch known.Status {
	case protocol.ToolCallStatusInProgress:
		if call.running == nil {
			time.AfterFunc(askingGrace, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.reportIfUnasked(call)
			})
		}
		if action := known.action(c.work.Dir); call.running == nil || subject(action) != subject(*call.running) {
			call.running = &action
		}
	case protocol.ToolCallStatusCompleted, protocol.ToolCallStatusFailed:
		completed := known.Status == protocol.ToolCallStatusCompleted
		// A command that failed may have run all the same.
		if call.running == nil && (completed || known.Kind == protocol.ToolKindExecute && known.Title != "") {
			call.running = new(known.action(c.work.Dir))
		}
		// A refused call that completes was not held back by the refusal.
		call.asked = call.asked && (!call.refused || !completed)
		c.reportIfUnasked(call)
		if output := known.text(); output != "" {
			c.supervisor.Observe(sdk.Event{Output: agentproc.Line(output)})
		}
		if c.tracker.Finish(string(call.id)); call.reported {
			c.supervisor.Observe(sdk.Event{Finished: call.running})
		}
		delete(c.calls, call.id)
	}
}

func (c *conversation) reportIfUnasked(call *toolCall) {
	if call.running != nil && !call.asked && !call.reported {
		call.reported = true
		c.supervisor.Observe(sdk.Event{Unasked: call.running})
	}
}

// permit answers for this one call only: an "always" would keep later ones from the supervisor.
func (c *conversation) permit(ctx context.Context, request protocol.RequestPermissionRequest) protocol.RequestPermissionOutcome {
	c.mu.Lock()
	c.endMessage()
	call := c.merge(request.ToolCall.ToolCallId, request.ToolCall)
	call.asked = true
	action := call.details().action(c.work.Dir)
	c.mu.Unlock()

	var permission sdk.Permission
	allow, canAllowOnce := option(request.Options, protocol.PermissionOptionKindAllowOnce)
	switch {
	case c.work.NoTools:
	case !canAllowOnce:
		permission.Message = "Veglia allows an action only once, and you offered no such choice."
	default:
		permission = c.tracker.Permit(ctx, string(call.id), action)
	}
	if permission.Allowed {
		return allow
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	call.refused = true
	if permission.Message != "" {
		c.refusals = append(c.refusals, fmt.Sprintf("About your refused use of %s (%q): %s", action.Tool, subject(action), permission.Message))
	}
	reject, _ := option(request.Options, protocol.PermissionOptionKindRejectOnce)
	return reject
}

// option selects by kind, since ids are arbitrary. With none of that kind, the request is cancelled.
func option(offered []protocol.PermissionOption, kind protocol.PermissionOptionKind) (protocol.RequestPermissionOutcome, bool) {
	if i := slices.IndexFunc(offered, func(o protocol.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		return protocol.NewRequestPermissionOutcomeSelected(offered[i].OptionId), true
	}
	return protocol.NewRequestPermissionOutcomeCancelled(), false
}
