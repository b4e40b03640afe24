package agents_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

// BenchmarkAllowedRead is all that Veglia adds to one of Claude Code's reads: the hook, the request,
// the plugin's hop and the verdict. A stand-in plays Claude Code, and its own time is included.
func BenchmarkAllowedRead(b *testing.B) {
	standIn := proctest.Profile(b, `
	> {"request_id": "initialize"}
	< {"type": "control_response", "response": {"request_id": "initialize",
		"response": {"hooks_applied": true, "hook_on_failure_supported": true}}}
	> {"type": "user"}`+strings.Repeat(`
	< {"type": "control_request", "request_id": "H",
		"request": {"subtype": "hook_callback", "tool_use_id": "T", "input": {}}}
	> {"response": {"request_id": "H"}}
	< {"type": "control_request", "request_id": "R$N",
		"request": {"subtype": "can_use_tool", "tool_name": "Read", "tool_use_id": "T", "input": {"file_path": "a"}}}
	> {"response": {"response": {"behavior": "allow"}}}
	< {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "T"}]}}`, b.N)+`
	< {"type": "result", "subtype": "success"}`)
	dir := agenttest.Folder(b, agenttest.Files{"a": ""})
	runPolicy, err := policy.New(policy.Scope{Dir: dir, Home: b.TempDir()})
	require.NoError(b, err)
	profile := core.Profile{
		Plugin: core.Plugin{Type: "claude"}, Command: standIn.Command, Args: standIn.Args, Env: standIn.Env,
	}
	spec := core.LaunchSpec{Run: core.RunID(lastRun.Add(1)), Profile: profile}
	agent, err := hosttest.New(b).Launch(b.Context(), spec)
	require.NoError(b, err)
	defer agent.Close()
	o := &outcome{policy: runPolicy}

	b.ResetTimer()
	result, err := agent.Work(b.Context(), core.Work{Dir: dir}, o)
	b.StopTimer()

	require.NoError(b, err)
	require.Empty(b, result.Detail)
	require.Len(b, o.finished, b.N)
}
