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
	// running is the call as an action, as it looked when it began. It is kept because the call's result
	// replaces some fields.
	running *sdk.Action
	// asked says that the agent asked for permission, and refused that it did not get it. observed says that
	// the supervisor was told of the call as unasked.
	asked, refused, observed bool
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

// followStatus acts on a call's new status: it tells the supervisor of a call that runs without having asked,
// and of one that has ended.
func (c *conversation) followStatus(call *toolCall) {
	known := call.details()
	switch known.Status {
	case protocol.ToolCallStatusInProgress:
		if call.running == nil {
			time.AfterFunc(askingGrace, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.observeIfUnasked(call)
			})
		}
		action := known.action(c.work.Dir)
		if call.running == nil || subject(action) != subject(*call.running) {
			call.running = &action
		}
	case protocol.ToolCallStatusCompleted, protocol.ToolCallStatusFailed:
		completed := known.Status == protocol.ToolCallStatusCompleted
		// A command that failed may have run all the same.
		if call.running == nil && (completed || known.Kind == protocol.ToolKindExecute && known.Title != "") {
			call.running = new(known.action(c.work.Dir))
		}
		// A call that completes although it was refused counts as unasked.
		call.asked = call.asked && (!call.refused || !completed)
		c.observeIfUnasked(call)
		if output := known.text(); output != "" {
			c.supervisor.Observe(sdk.Event{Output: agentproc.Line(output)})
		}
		c.tracker.Finish(string(call.id))
		if call.observed {
			c.supervisor.Observe(sdk.Event{Finished: call.running})
		}
		delete(c.calls, call.id)
	}
}

func (c *conversation) observeIfUnasked(call *toolCall) {
	if call.running != nil && !call.asked && !call.observed {
		call.observed = true
		c.supervisor.Observe(sdk.Event{Unasked: call.running})
	}
}

// permit asks the supervisor, and answers for this one call only. After an "always", the agent would not ask
// about later calls.
func (c *conversation) permit(
	ctx context.Context, request protocol.RequestPermissionRequest,
) protocol.RequestPermissionOutcome {
	c.mu.Lock()
	c.endMessage()
	call := c.merge(request.ToolCall.ToolCallId, request.ToolCall)
	call.asked = true
	action := call.details().action(c.work.Dir)
	c.mu.Unlock()

	var permission sdk.Permission
	allow, canAllowOnce := chooseOption(request.Options, protocol.PermissionOptionKindAllowOnce)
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
		explanation := fmt.Sprintf("About your refused use of %s (%q): %s",
			action.Tool, subject(action), permission.Message)
		c.refusals = append(c.refusals, explanation)
	}
	reject, _ := chooseOption(request.Options, protocol.PermissionOptionKindRejectOnce)
	return reject
}

// chooseOption selects one of the offered answers by its kind, since ids are arbitrary. With none of that kind,
// the request is cancelled.
func chooseOption(
	offered []protocol.PermissionOption, kind protocol.PermissionOptionKind,
) (protocol.RequestPermissionOutcome, bool) {
	if i := slices.IndexFunc(offered, func(o protocol.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		return protocol.NewRequestPermissionOutcomeSelected(offered[i].OptionId), true
	}
	return protocol.NewRequestPermissionOutcomeCancelled(), false
}
