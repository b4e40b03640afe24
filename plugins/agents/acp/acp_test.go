package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc/proctest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	proctest.PlayIfAsked()
	m.Run()
}

const (
	greeting = `
	> {"method": "initialize"}
	< {"jsonrpc": "2.0", "id": $ID, "result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": true}}}`
	prompt = `
	> {"method": "session/prompt", "params": {"sessionId": "S"}}`
	opening = greeting + `
	> {"method": "session/new", "params": {"mcpServers": []}}
	< {"jsonrpc": "2.0", "id": $ID, "result": {"sessionId": "S"}}` + prompt
	endTurn = `
	< {"jsonrpc": "2.0", "id": $ID, "result": {"stopReason": "end_turn"}}`
)

func update(kind, fields string) string {
	return `
	< {"jsonrpc": "2.0", "method": "session/update",
		"params": {"sessionId": "S", "update": {"sessionUpdate": "` + kind + `", ` + fields + "}}}"
}

func say(text string) string {
	return update("agent_message_chunk", `"content": {"type": "text", "text": "`+text+`"}`)
}

func run(command, status string) string {
	return update("tool_call",
		`"toolCallId": "`+command+`", "title": "`+command+`", "kind": "execute", "status": "`+status+`"`)
}

func end(command, status string) string {
	return update("tool_call_update", `"toolCallId": "`+command+`", "status": "`+status+`"`)
}

// ask has a call ask with nothing but its id, and expects an option to be chosen.
func ask(command, chosen string) string {
	return `
	< {"jsonrpc": "2.0", "id": "R", "method": "session/request_permission",
		"params": {"sessionId": "S", "toolCall": {"toolCallId": "` + command + `"}, "options": [
		{"optionId": "always", "name": "Allow", "kind": "allow_always"},
		{"optionId": "yes", "name": "A", "kind": "allow_once"},
		{"optionId": "no", "name": "B", "kind": "reject_once"}]}}
	> {"id": "R", "result": {"outcome": {"optionId": "` + chosen + `"}}}`
}

func commands(actions []sdk.Action) (all []string) {
	for _, action := range actions {
		all = append(all, action.Command)
	}
	return all
}

func TestWhatIsAskedIsAnsweredAndTheRestObserved(t *testing.T) {
	s := &proctest.Supervisor{Decide: func(_ context.Context, action sdk.Action) sdk.Permission {
		return sdk.Permission{Allowed: action.Command == "allowed", Message: proctest.Refusal}
	}}

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, opening+say("Let me ")+say("see.")+
		run("allowed", "pending")+ask("allowed", "yes")+end("allowed", "completed")+
		run("refused", "pending")+ask("refused", "no")+end("refused", "failed")+
		run("defiant", "pending")+ask("defiant", "no")+end("defiant", "completed")+
		run("silent", "in_progress")+end("silent", "failed")+
		run("endless", "in_progress")+endTurn+`
	> {"method": "session/prompt", "params": {"prompt": [{"text":
		"About your refused use of Bash (\"refused\"): Not tonight.\n\n`+
		`About your refused use of Bash (\"defiant\"): Not tonight."}]}}`+
		say("Done.")+endTurn)

	assert.Equal(t, sdk.Result{Summary: "Done."}, result)
	assert.Equal(t, []string{"Let me see.", "Done."}, s.Said)
	assert.Equal(t, []string{"allowed", "refused", "defiant"}, commands(s.Asked))
	assert.Equal(t, []string{"defiant", "silent", "endless"}, commands(s.Unasked))
	assert.Equal(t, []string{"allowed", "defiant", "silent"}, commands(s.Finished))
}

func TestALongUnaskedCallIsObservedWhileItRuns(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := &proctest.Supervisor{OnEvent: func(event sdk.Event) {
		if event.Unasked != nil {
			stop()
		}
	}}

	result := s.Converse(ctx, t, New(), sdk.Work{}, opening+run("make", "in_progress")+`
	> {"method": "session/cancel", "params": {"sessionId": "S"}}
	< {"jsonrpc": "2.0", "id": $ID, "result": {"stopReason": "cancelled"}}`)

	assert.Equal(t, []string{"make"}, commands(s.Unasked))
	assert.Equal(t, sdk.FailedOther, result.Failure)
}

func TestALoadedSessionPaysAndAnswersOnlyForWhatIsNew(t *testing.T) {
	s := &proctest.Supervisor{}
	cost := func(amount string) string {
		return update("usage_update", `"used": 500, "size": 9000, "cost": {"amount": `+amount+`, "currency": "USD"}`)
	}

	result := s.Converse(t.Context(), t, New(), sdk.Work{Session: "S", Model: "small"}, greeting+`
	> {"method": "session/load", "params": {"sessionId": "S"}}`+
		strings.Repeat(say("Old.")+run("old", "completed"), 1500)+cost("2")+`
	< {"jsonrpc": "2.0", "id": $ID, "result": {
		"modes": {"currentModeId": "yolo", "availableModes": [{"id": "default", "name": "D"}]},
		"configOptions": [{"id": "m", "category": "model", "currentValue": "big"}]}}`+run("late", "completed")+`
	> {"method": "session/set_mode", "params": {"modeId": "default"}}
	< {"jsonrpc": "2.0", "id": $ID, "result": {}}
	> {"method": "session/set_config_option", "params": {"configId": "m", "value": "small"}}
	< {"jsonrpc": "2.0", "id": $ID, "result": {}}`+prompt+say("New.")+cost("2.5")+`
	< {"jsonrpc": "2.0", "id": $ID, "result": {"stopReason": "end_turn",
		"usage": {"inputTokens": 100, "cachedReadTokens": 60, "outputTokens": 7, "totalTokens": 107}}}`)

	assert.Equal(t, sdk.Result{Summary: "New."}, result)
	assert.Empty(t, s.Unasked)
	require.NotEmpty(t, s.Usages)
	assert.Equal(t, sdk.Usage{
		Tokens: sdk.Tokens{Input: 40, CachedInput: 60, Output: 7}, Models: []string{"small"}, Dollars: new(0.5),
	}, s.Usages[len(s.Usages)-1])
}

func TestACrashIsChargedFromTheContext(t *testing.T) {
	s := &proctest.Supervisor{}
	used := func(tokens string) string { return update("usage_update", `"size": 9000, "used": `+tokens) }

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, opening+used("500")+used("500")+used("700")+`
	< {"jsonrpc": "2.0", "id": "F", "method": "fs/read_text_file", "params": {"sessionId": "S", "path": "/a"}}
	> {"id": "F", "error": {"code": -32601}}
	flood 1000
	exit Out of memory`)

	assert.Contains(t, result.Detail, "Out of memory")
	require.NotEmpty(t, s.Usages)
	assert.Equal(t, sdk.Usage{Tokens: sdk.Tokens{Input: 1200}}, s.Usages[len(s.Usages)-1])
}

func TestFailures(t *testing.T) {
	refuse := func(code string) string {
		return "\n" + `< {"jsonrpc": "2.0", "id": $ID, "error": {"code": ` + code + `, "message": "Why."}}`
	}
	const load = greeting + "\n" + `> {"method": "session/load"}`
	for _, c := range []struct {
		session, transcript string
		want                sdk.FailureKind
	}{
		{"", opening + refuse("503"), sdk.FailedProvider},
		{"", opening + refuse("-32603"), sdk.FailedOther},
		{"", opening + strings.Replace(endTurn, "end_turn", "refusal", 1), sdk.FailedOther},
		{"", opening + say(strings.Repeat("x", 11<<20)), sdk.FailedOther},
		{"", strings.Replace(greeting, `"protocolVersion": 1`, `"protocolVersion": 9`, 1), sdk.FailedOther},
		{"S", load + refuse("-32000"), sdk.FailedLogin},
		{"S", load + refuse("-32603"), sdk.FailedSession},
		{"S", strings.Replace(greeting, "true", "false", 1), sdk.FailedSession},
	} {
		result := new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{Session: c.session}, c.transcript)
		assert.Equal(t, c.want, result.Failure, result.Detail)
	}
}

func TestTheProfileMustAcceptObservation(t *testing.T) {
	assert.ErrorContains(t, New().Check(sdk.Profile{Observed: true}), "command: gemini")
	result, err := New().Work(t.Context(), sdk.Profile{Command: "unstarted"}, sdk.Work{}, &proctest.Supervisor{})
	require.NoError(t, err)
	assert.Contains(t, result.Detail, "policy: observed")
}

func TestCallsBecomeActions(t *testing.T) {
	dir := t.TempDir()
	for call, want := range map[string]sdk.Action{
		`{"kind": "execute", "title": "List", "rawInput": {"command": "rm x"}}`: {
			Tool: "Bash", Command: "rm x",
		},
		`{"kind": "execute", "rawInput": {"command": ["sh", "-c", "a; b"], "cwd": "sub"}}`: {
			Tool: "Bash", Command: "sh -c 'a; b'", Dir: filepath.Join(dir, "sub"),
		},
		`{"kind": "execute", "title": "ls", "content": [{"content": {"text": "[in a] (b] c)"}}]}`: {
			Tool: "Bash", Command: "ls", Dir: filepath.Join(dir, "a"),
		},
		`{"kind": "execute", "title": "mcp__veglia__notes"}`: {
			Tool: "Bash", Command: "mcp__veglia__notes",
		},

		`{"kind": "read", "locations": [{"path": "a"}], "rawInput": {"path": "b"}}`: {
			Tool: "Read", Paths: []string{"a", "b"},
		},
		`{"kind": "edit", "content": [{"type": "diff", "path": "a", "newText": "x\n"}]}`: {
			Tool: "Edit", Paths: []string{"a"}, Diff: "--- a\n+++ a\n@@ -0,0 +1 @@\n+x\n",
		},
		`{"kind": "fetch", "rawInput": {"url": "https://go.dev"}}`: {Tool: "WebFetch", URL: "https://go.dev"},
		`{"kind": "edit", "title": "Tidy up"}`:                     {Tool: "Other", Input: "Tidy up"},
		`{"toolCallId": "7"}`:                                      {Tool: "Other", Input: "7"},
		`{"title": "mcp__db__run"}`:                                {Tool: "mcp__db__run", Input: "mcp__db__run"},

		`{"kind": "search", "toolCallId": "glob__1", "title": "'*'"}`: {Tool: "Glob", Pattern: "'*'"},
		`{"kind": "search", "toolCallId": "grep_search__1", "title": "'x' within a"}`: {
			Tool: "Grep", Pattern: "'x' within a", Paths: []string{"a"},
		},
		`{"kind": "search", "toolCallId": "google_web_search__1", "title": "Go"}`: {Tool: "WebSearch", Input: "Go"},

		`{"title": "run()", "_meta": {"gemini-cli": {"mcp": {"server_name": "db", "tool_name": "run"}}}}`: {
			Tool: "mcp__db__run", Input: "run()",
		},
	} {
		var known callDetails
		require.NoError(t, json.Unmarshal([]byte(call), &known))
		want.Dir = cmp.Or(want.Dir, dir)
		assert.Equal(t, want, known.action(dir), call)
	}
}
