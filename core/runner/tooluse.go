package runner

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// toolUse follows a run's use of Veglia's own tools, to tell at its end what did not get through. A failure is
// forgotten when a later call of the same tool succeeds, since agents correct their calls.
type toolUse struct {
	mu sync.Mutex
	// reached says that the run's tool server has called the runner.
	reached bool
	// delivered says that a call of one of core.DeliveringTools has succeeded.
	delivered bool
	// failures has, by tool, why its last call failed. The text is empty for a call that never arrived.
	failures map[string]string
}

// expect notes that the agent was allowed an action. If that is a call of a delivering tool, it counts as failed until
// it arrives: the tool server refuses faulty arguments by itself, and may have died.
func (u *toolUse) expect(action core.Action) {
	tool, own := strings.CutPrefix(action.Tool, core.OwnToolPrefix)
	if own && slices.Contains(core.DeliveringTools, tool) {
		u.fail(tool, "")
	}
}

func (u *toolUse) fail(tool, why string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failures == nil {
		u.failures = map[string]string{}
	}
	u.failures[tool] = why
}

func (u *toolUse) markReached() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.reached = true
}

// record takes the outcome of a call that arrived.
func (u *toolUse) record(call core.ToolCall, result core.ToolResult, err error) {
	tool := call.Delivers()
	switch {
	case tool == "":
	case err != nil:
		u.fail(tool, err.Error())
	case result.Failed:
		u.fail(tool, result.Text)
	default:
		u.mu.Lock()
		defer u.mu.Unlock()
		u.delivered = true
		delete(u.failures, tool)
	}
}

func (u *toolUse) hadEffect() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.delivered
}

// checkOwnTools adds the troubles that an agent which has finished had with Veglia's own tools.
func (r *run) checkOwnTools(work core.Work, setup core.AgentSetup) {
	use := &r.tools
	use.mu.Lock()
	defer use.mu.Unlock()
	if setup.ListsMCPTools && len(work.MCPServers) > 0 && !use.reached {
		r.troubles.addFromAgent(core.AgentTrouble{Kind: core.MissingMCPServer, Subject: toolServerName})
	}
	for _, tool := range slices.Sorted(maps.Keys(use.failures)) {
		r.troubles.addAlways(withDetail(core.Say("runner.tool_failed").With("Tool", tool), use.failures[tool]))
	}
}
