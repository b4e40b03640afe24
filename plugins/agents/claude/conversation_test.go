package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	proctest.PlayIfAsked()
	m.Run()
}

const (
	greeting = `
	> {"request": {"subtype": "initialize", "hooks": {"PreToolUse": [{"onFailure": "block"}]}}}
	< {"type": "control_response", "response": {"request_id": "initialize",
		"response": {"hooks_applied": true, "hook_on_failure_supported": true}}}`
	prompt = `
	> {"type": "user", "client_composed": true}
	< {"type": "system", "subtype": "init", "session_id": "S"}`
	success = `
	< {"type": "result", "subtype": "success", "result": "Done."}`
	askToList = `
	< {"type": "control_request", "request_id": "R",
		"request": {"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "T", "input": {"command": "ls"}}}`
)

func TestACallIsAskedInItsFolderAndObservedWhenItEnds(t *testing.T) {
	s := &proctest.Supervisor{Decide: proctest.Allow}
	work := sdk.Work{
		Model: "opus", Session: "S", MaxCost: 1.5,
		MCPServers: []sdk.MCPServer{{Name: "veglia", Command: "veglia", Env: []string{"KEY=a=b"}}},
	}

	result := s.Converse(t.Context(), t, New(), work, `
	args --model=opus
	args --resume=S
	args --max-budget-usd=1.5`+greeting+`
	> {"request": {"subtype": "mcp_set_servers",
		"servers": {"veglia": {"args": [], "env": {"KEY": "a=b"}, "timeout": 2147483647}}}}
	< {"type": "control_response", "response": {"request_id": "mcp_set_servers"}}`+prompt+`
	< {"type": "novelty", "message": 3, "error": {}}
	< {"type": "control_request", "request_id": "H",
		"request": {"subtype": "hook_callback", "tool_use_id": "T", "input": {"cwd": "/tree"}}}
	> {"response": {"request_id": "H", "response": {"hookSpecificOutput": {"permissionDecision": "ask"}}}}
	< {"type": "assistant", "message": {"content": [
		{"type": "text", "text": "Looking."}, {"type": "tool_use", "id": "T", "name": "Bash"}]}}`+askToList+`
	> {"response": {"request_id": "R", "response": {"behavior": "allow"}}}
	< {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "T", "content": "a.txt"}]}}
	< {"type": "control_request", "request_id": "X", "request": {"subtype": "novelty"}}
	> {"response": {"request_id": "X", "subtype": "error"}}`+success)

	assert.Equal(t, sdk.Result{Summary: "Done."}, result)
	assert.Equal(t, "S", s.Session)
	assert.Equal(t, []sdk.Action{{Tool: sdk.ToolBash, Dir: "/tree", Command: "ls"}}, s.Asked)
	assert.Equal(t, s.Asked, s.Finished)
	assert.Equal(t, []string{"Looking."}, s.Said)
	assert.Equal(t, "a.txt\n", s.Output)
}

func TestCallsThatNeverAskedAreObserved(t *testing.T) {
	s := &proctest.Supervisor{}
	call := func(id, ending string) string {
		return `
		< {"type": "assistant", "message": {"content": [
			{"type": "tool_use", "id": "` + id + `", "name": "Bash", "input": {"command": "` + id + `"}}]}}
		< {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "` + id + `"` + ending + `}`
	}
	decided := func(id, decision string) string {
		return call(id, `, "is_error": true}]}, "tool_result_meta": [
			{"id": "`+id+`", "permission_decision": {"decision": "`+decision+`", "source": "config"}}]`)
	}

	s.Converse(t.Context(), t, New(), sdk.Work{}, greeting+prompt+askToList+`
	> {"response": {"request_id": "R", "response": {"behavior": "deny", "message": "Not tonight."}}}`+
		decided("T", "reject")+decided("denied", "reject")+decided("failed", "accept")+
		call("ran", "}]}")+call("invalid", `, "is_error": true}]}`)+success)

	require.Len(t, s.Blocked, 1)
	assert.Equal(t, "denied", s.Blocked[0].Command)
	require.Len(t, s.Unasked, 2)
	assert.Equal(t, []string{"failed", "ran"}, []string{s.Unasked[0].Command, s.Unasked[1].Command})
	assert.Empty(t, s.Finished)
}

func TestACallThatRunsDespiteARefusalIsObserved(t *testing.T) {
	s := &proctest.Supervisor{}

	s.Converse(t.Context(), t, New(), sdk.Work{}, greeting+prompt+`
	< {"type": "assistant", "message": {"content": [
		{"type": "tool_use", "id": "T", "name": "Bash", "input": {"command": "ls"}}]}}`+askToList+`
	> {"response": {"response": {"behavior": "deny"}}}
	< {"type": "user", "message": {"content": [
		{"type": "tool_result", "tool_use_id": "T", "content": "a.txt"}]}}`+success)

	require.Len(t, s.Unasked, 1)
	assert.Equal(t, s.Asked, s.Unasked)
}

func TestACancelledRequestIsWithdrawn(t *testing.T) {
	withdrawn := make(chan struct{})
	s := &proctest.Supervisor{Decide: func(ctx context.Context, action sdk.Action) sdk.Permission {
		if action.Command == "ls" {
			<-ctx.Done()
			close(withdrawn)
		}
		<-withdrawn
		return sdk.Permission{Allowed: true}
	}}

	s.Converse(t.Context(), t, New(), sdk.Work{}, greeting+prompt+askToList+`
	< {"type": "control_cancel_request", "request_id": "R"}
	< {"type": "control_request", "request_id": "Q",
		"request": {"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "U", "input": {"command": "pwd"}}}
	> {"response": {"request_id": "Q"}}`+success)

	require.Len(t, s.Finished, 1)
	assert.Equal(t, "pwd", s.Finished[0].Command)
}

func TestAStopInterruptsAndKeepsTheCost(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := &proctest.Supervisor{Decide: func(context.Context, sdk.Action) sdk.Permission {
		stop()
		return sdk.Permission{Allowed: true}
	}}
	const reply = `
	< {"type": "assistant", "message": {"id": "M", "model": "claude-opus-5-5", "usage": {
		"input_tokens": 100, "cache_creation_input_tokens": 400, "cache_read_input_tokens": 5000, "output_tokens": 1}}}`

	s.Converse(ctx, t, New(), sdk.Work{}, greeting+prompt+reply+`
	< {"type": "stream_event", "api_message_id": "M",
		"event": {"type": "message_delta", "usage": {"output_tokens": 80}}}`+reply+askToList+`
	> {"request": {"subtype": "interrupt"}}
	< {"type": "result", "subtype": "error_during_execution", "total_cost_usd": 9, "model_usage_since_last_result": {
		"b": {"inputTokens": 1, "costUSD": 0.25}, "a": {"outputTokens": 2, "costUSD": 0.5}}}`)

	require.Len(t, s.Usages, 3)
	assert.Equal(t, sdk.Tokens{Input: 500, CachedInput: 5000, Output: 80}, s.Usages[1].Tokens)
	assert.InDelta(t, (100*4+400*5+5000*0.2+80*20)/1e6, s.Usages[1].Estimate, 1e-12)
	final := sdk.Usage{Tokens: sdk.Tokens{Input: 1, Output: 2}, Models: []string{"a", "b"}, Dollars: new(0.75)}
	assert.Equal(t, final, s.Usages[2])
}

func TestAProgramThatCannotBeSupervisedGetsNoPrompt(t *testing.T) {
	old := strings.Replace(greeting, `"hook_on_failure_supported": true`, `"pid": 1`, 1)
	s := &proctest.Supervisor{}

	result, err := New().Work(t.Context(), proctest.Profile(t, old+prompt+success), sdk.Work{Dir: t.TempDir()}, s)

	require.NoError(t, err)
	assert.Contains(t, result.Detail, "claude update")
	assert.Contains(t, s.Output, `"client_composed": true} and got `+"\n")
}

func TestACrashLeavesAnAllowedActionUnfinished(t *testing.T) {
	s := &proctest.Supervisor{Decide: proctest.Allow}

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, greeting+prompt+askToList+`
	> {"response": {"request_id": "R"}}
	flood 1000
	exit Segmentation fault`)

	assert.Equal(t, sdk.FailedOther, result.Failure)
	assert.Contains(t, result.Detail, "Segmentation fault")
	assert.Empty(t, s.Finished)
}

func TestToolsBecomeActions(t *testing.T) {
	dir := agenttest.Folder(t, agenttest.Files{"a": "x\ny\nx\n"})
	const header = "--- a\n+++ a\n"
	for _, c := range []struct {
		tool, input string
		want        sdk.Action
	}{
		{"Bash", `{"command": "rm x", "COMMAND": "ls", "description": "List"}`, sdk.Action{Command: "rm x"}},
		{"Read", `{"file_path": "a", "limit": 3}`, sdk.Action{Paths: []string{"a"}}},
		{"Glob", `{"pattern": "*.go"}`, sdk.Action{Pattern: "*.go"}},
		{
			"Grep", `{"pattern": "x", "path": "src", "glob": "*.go"}`,
			sdk.Action{Pattern: "x", Glob: "*.go", Paths: []string{"src"}},
		},
		{"WebFetch", `{"url": "https://go.dev", "prompt": "Read"}`, sdk.Action{URL: "https://go.dev"}},
		{
			"Write", `{"file_path": "a", "content": "y\n"}`,
			sdk.Action{Paths: []string{"a"}, Diff: header + "@@ -1,3 +1 @@\n-x\n y\n-x\n"},
		},
		{
			"Edit", `{"file_path": "a", "old_string": "x", "new_string": "z", "replace_all": true}`,
			sdk.Action{Paths: []string{"a"}, Diff: header + "@@ -1,3 +1,3 @@\n-x\n+z\n y\n-x\n+z\n"},
		},
		{
			"Edit", `{"file_path": "a", "old_string": "q\n", "new_string": "z\n"}`,
			sdk.Action{Paths: []string{"a"}, Diff: header + "@@ -1 +1 @@\n-q\n+z\n"},
		},
		{"NotebookEdit", `{"notebook_path": "n"}`, sdk.Action{Paths: []string{"n"}, Input: `{"notebook_path": "n"}`}},
		{"Agent", `{"isolation": "remote"}`, sdk.Action{Tool: "RemoteTrigger", Input: `{"isolation": "remote"}`}},
		{"mcp__db__run", `{"command": "ls"}`, sdk.Action{Input: `{"command": "ls"}`}},
		{
			"AskUserQuestion", `{"questions": [{"question": "Q", "multiSelect": true, "options": [{"label": "A"}]}]}`,
			sdk.Action{Questions: []sdk.Question{{Text: "Q", Multiple: true, Options: []sdk.Option{{Label: "A"}}}}},
		},
	} {
		c.want.Tool, c.want.Dir = cmp.Or(c.want.Tool, c.tool), dir
		assert.Equal(t, c.want, toolCall{tool: c.tool, input: json.RawMessage(c.input), dir: dir}.action(), c.input)
	}
}

func TestDeniedReadsAreNoInstructions(t *testing.T) {
	excluded := excludedInstructions([]string{"Read(//**/.env)", "Edit(//app/CLAUDE.md)"})
	assert.Equal(t, []string{"/**/.env", "/**/.env/**"}, excluded)
}

func TestAllowedInputIsRewrittenOnlyWhereItMust(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"Skill", `{"args": "@a b@c.org (@d)"}`, `{"args": "\\@a b@c.org (\\@d)"}`},
		{
			"AskUserQuestion", `{"questions": [{"question": "Q"}], "answers": {"Q": "forged"}}`,
			`{"questions": [{"question": "Q"}], "answers": {"Q": "A"}}`,
		},
		{"Bash", `{"command": "npm view @a/b"}`, `null`},
		{"Bash", `{"command": "npm start", "timeout": 5000}`, `null`},
		{"Bash", `{"command": "npm test", "timeout": 120000}`, `{"command": "npm test", "timeout": 3600000}`},
		{"Bash", `{"command": "npm test", "timeout": "600000"}`, `{"command": "npm test", "timeout": 3600000}`},
		{"mcp__db__run", `{"timeout": 120000}`, `null`},
	} {
		call := toolCall{tool: c.tool, input: json.RawMessage(c.input)}
		allowed := sdk.Permission{Allowed: true, Choices: []string{"A"}}
		response := permissionResponse(sdk.Work{CommandTimeout: time.Hour}, call, call.action(), allowed)
		updated, err := json.Marshal(response["updatedInput"])
		require.NoError(t, err)
		assert.JSONEq(t, c.want, string(updated))
	}
}
