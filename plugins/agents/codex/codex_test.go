package codex

import (
	"os"
	"path/filepath"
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
	args features.unified_exec_tty=false
	> {"method": "initialize"}
	< {"id": $ID, "result": {}}
	> {"method": "initialized"}
	> {"method": "account/read"}
	< {"id": $ID, "result": {"account": {"type": "chatgpt"}, "requiresOpenaiAuth": true}}
	> {"method": "config/read"}
	< {"id": $ID, "result": {"config": {"mcp_servers": {"own": {}}}}}
	> {"params": {"approvalPolicy": "untrusted", "sandbox": "danger-full-access",
		"config": {"mcp_servers": {"own": {"enabled": false}}}}}`
	opening = greeting + `
	< {"id": $ID, "result": {"thread": {"id": "S"}, "model": "big",
		"approvalPolicy": "untrusted", "approvalsReviewer": "user"}}
	> {"method": "turn/start", "params": {"threadId": "S"}}
	< {"id": $ID, "result": {}}
	< {"method": "turn/started", "params": {"threadId": "S", "turn": {"id": "now"}}}`
	success = `
	< {"method": "item/completed", "params": {"threadId": "S", "item": {"type": "agentMessage", "text": "Done."}}}
	< {"method": "turn/completed", "params": {"threadId": "S", "turn": {"status": "completed"}}}`
)

func TestARefusalIsExplainedFirst(t *testing.T) {
	s := &proctest.Supervisor{}

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, opening+`
	< {"id": 0, "method": "item/commandExecution/requestApproval",
		"params": {"threadId": "S", "itemId": "I", "command": "/bin/bash -lc 'rm x'", "cwd": "/tree"}}
	> {"method": "thread/inject_items", "params": {"threadId": "S", "items": [{"content": [{"text": "Not tonight."}]}]}}
	< {"id": $ID, "result": {}}
	> {"id": 0, "result": {"decision": "decline"}}
	< {"method": "item/completed",
		"params": {"item": {"type": "commandExecution", "id": "I", "status": "declined"}}}`+success)

	assert.Equal(t, sdk.Result{Summary: "Done."}, result)
	assert.Equal(t, "S", s.Session)
	assert.Equal(t, []sdk.Action{{Tool: sdk.ToolBash, Dir: "/tree", Command: "rm x"}}, s.Asked)
	assert.Empty(t, s.Finished)
	assert.Empty(t, s.Blocked)
}

func TestPatchesAndToolsTakeTheirItems(t *testing.T) {
	s, dir := &proctest.Supervisor{Decide: proctest.Allow}, t.TempDir()

	s.Converse(t.Context(), t, New(), sdk.Work{Dir: dir}, opening+`
	< {"method": "item/started", "params": {"item": {"type": "fileChange", "id": "P", "changes": [
		{"path": "a", "kind": {"type": "update", "move_path": "b"}, "diff": "@@ -1 +1 @@\n-x\n+y\n\n\nMoved to: b"},
		{"path": "c", "kind": {"type": "delete"}, "diff": "old\n"},
		{"path": "d", "kind": {"type": "add"}, "diff": "new\n"}]}}}
	< {"id": 0, "method": "item/fileChange/requestApproval", "params": {"itemId": "P"}}
	> {"id": 0, "result": {"decision": "accept"}}
	< {"method": "item/completed", "params": {"item": {"type": "fileChange", "id": "P", "status": "completed"}}}
	< {"method": "item/started", "params": {"item": {"type": "mcpToolCall", "id": "M", "server": "db", "tool": "run"}}}
	< {"id": 1, "method": "mcpServer/elicitation/request", "params": {"serverName": "db",
		"_meta": {"codex_approval_kind": "mcp_tool_call", "tool_name": "run", "tool_params": {"q":1}}}}
	> {"id": 1, "result": {"action": "accept"}}`+success)

	assert.Equal(t, []sdk.Action{
		{
			Tool: sdk.ToolEdit, Dir: dir, Paths: []string{"a", "b", "c", "d"},
			Diff: "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y\n--- c\n+++ /dev/null\n--- d\n+++ d\n@@ -0,0 +1 @@\n+new\n",
		},
		{Tool: "mcp__db__run", Dir: dir, Input: `{"q":1}`},
	}, s.Asked)
	assert.Equal(t, s.Asked, s.Finished)
}

func TestWhatCannotBeEvaluatedIsRefused(t *testing.T) {
	s, transcript := &proctest.Supervisor{Decide: proctest.Allow}, opening
	for _, request := range []string{
		`"item/fileChange/requestApproval", "params": {"itemId": "unseen"}`,
		`"item/commandExecution/requestApproval", "params": {"kind": "writeStdin", "command": "ls"}`,
		`"item/commandExecution/requestApproval", "params": {"command": ["ls"]}`,
		`"mcpServer/elicitation/request", "params": {"serverName": "veglia",
			"_meta": {"codex_approval_kind": "mcp_tool_call"}}`,
		`"item/permissions/requestApproval"`,
	} {
		transcript += "\n" + `< {"id": "R", "method": ` + request + "}\n" + `> {"id": "R", "error": {}}`
	}

	assert.Empty(t, s.Converse(t.Context(), t, New(), sdk.Work{}, transcript+success).Failure)
	assert.Empty(t, s.Asked)
}

func TestItemsThatNeverAskedAreObserved(t *testing.T) {
	s, dir, transcript := &proctest.Supervisor{}, t.TempDir(), opening
	for _, done := range []string{
		`"commandExecution", "command": "/bin/sh -c ran", "status": "failed"`,
		`"commandExecution", "command": "/bin/sh -c forbidden", "status": "declined"`,
		`"mcpToolCall", "server": "db", "tool": "list_mcp_resources", "status": "completed"`,
		`"mcpToolCall", "server": "db", "tool": "read_mcp_resource", "status": "completed"`,
		`"imageView", "path": "a.png"`,
		`"reasoning"`,
	} {
		transcript += "\n" + `< {"method": "item/completed", "params": {"item": {"type": ` + done + "}}}"
	}

	s.Converse(t.Context(), t, New(), sdk.Work{Dir: dir}, transcript+success)

	assert.Equal(t, []sdk.Action{{Tool: sdk.ToolBash, Command: "forbidden"}}, s.Blocked)
	assert.Equal(t, []sdk.Action{
		{Tool: sdk.ToolBash, Command: "ran"},
		{Tool: "mcp__db__read_mcp_resource", Dir: dir},
		{Tool: sdk.ToolRead, Dir: dir, Paths: []string{"a.png"}},
	}, s.Unasked)
}

func TestOnlyThisRunsTokensCount(t *testing.T) {
	s := &proctest.Supervisor{}
	used := func(thread, turn, total string) string {
		return `
		< {"method": "thread/tokenUsage/updated", "params": {"threadId": "` + thread + `", "turnId": "` + turn + `",
			"tokenUsage": {"total": {"inputTokens": ` + total + `},
			"last": {"inputTokens": 100, "cachedInputTokens": 60, "outputTokens": 7}}}}`
	}

	result := s.Converse(t.Context(), t, New(), sdk.Work{Session: "S"}, opening+
		used("S", "before", "900")+used("S", "now", "1000")+used("S", "now", "1000")+`
	< {"method": "item/started", "params": {"item": {"type": "subAgentActivity", "model": "small"}}}
	< {"method": "turn/started", "params": {"threadId": "sub", "turn": {"id": "theirs"}}}`+
		used("sub", "theirs", "100")+`
	< {"method": "turn/completed", "params": {"threadId": "sub", "turn": {"status": "failed"}}}`+success)

	assert.Empty(t, result.Failure)
	require.Len(t, s.Usages, 2)
	assert.Equal(t, sdk.Usage{
		Tokens: sdk.Tokens{Input: 80, CachedInput: 120, Output: 14},
		Models: []string{"big", "small"}, Subscription: true,
	}, s.Usages[1])
}

func TestFailures(t *testing.T) {
	resultOf := func(transcript string) sdk.Result {
		return new(proctest.Supervisor).Converse(t.Context(), t, New(), sdk.Work{Session: "S"}, transcript)
	}

	limited := sdk.Result{Failure: sdk.FailedUsageLimit, Detail: "Why.", ResetsAt: time.Unix(900, 0)}
	assert.Equal(t, limited, resultOf(opening+`
	< {"method": "account/rateLimits/updated", "params": {"rateLimits": {
		"primary": {"resetsAt": 50}, "secondary": {"usedPercent": 100, "resetsAt": 900}}}}
	< {"method": "turn/completed", "params": {"threadId": "S",
		"turn": {"status": "failed", "error": {"message": "Why.", "codexErrorInfo": "usageLimitExceeded"}}}}`))
	lost := resultOf(greeting + "\n" + `< {"id": $ID, "error": {"message": "no rollout found for thread id S"}}`)
	assert.Equal(t, sdk.FailedSession, lost.Failure)
	unsupervised := resultOf(greeting + "\n" + `< {"id": $ID, "result": {"approvalPolicy": "never"}}`)
	assert.Contains(t, unsupervised.Detail, "will not put every command")
	assert.Contains(t, resultOf(opening+"\nflood 1000\nexit Out of memory").Detail, "Out of memory")
	assert.Contains(t, resultOf("exit Bad config").Detail, "Bad config")
}

func TestALostLoginIsTriedOnceMore(t *testing.T) {
	s := &proctest.Supervisor{}

	result := s.Converse(t.Context(), t, New(), sdk.Work{}, `
	< started
	> {"method": "initialize"}
	< {"id": $ID, "result": {}}
	> {"method": "initialized"}
	> {"method": "account/read"}
	< {"id": $ID, "result": {"requiresOpenaiAuth": true}}`)

	assert.Equal(t, sdk.FailedLogin, result.Failure)
	assert.Equal(t, "started\nstarted\n", s.Output)
}

func TestOnlyTheSystemsShellIsUnwrapped(t *testing.T) {
	assert.Equal(t, `echo "it's $HOME" ^!`, commandAction(`/bin/bash -lc "echo \"it's "'$HOME" ''^!'`, "", nil).Command)
	assert.Equal(t, "a\nb *", commandAction("/usr/bin/zsh -c 'a\nb *'", "", nil).Command)
	for _, line := range []string{
		"./bash -lc ls", "/bin/../tmp/bash -c ls", "/bin/python -c ls", "/bin/bash -lc ls more", `/bin/bash -c "ls $X"`,
		`/bin/bash -c "ls $(rm x)"`, "/bin/bash -c ls; rm x", "/bin/bash -c 'ls",
	} {
		assert.Equal(t, line, commandAction(line, "", nil).Command)
	}
}

func inspect(t *testing.T, root string) (sdk.Setup, error) {
	profile := sdk.Profile{Env: []string{"CODEX_HOME=" + filepath.Join(root, "user")}}
	return New().Inspect(t.Context(), profile, filepath.Join(root, "app"), sdk.ReadSettings)
}

func TestRulesAndHooksComeWithTheirFiles(t *testing.T) {
	root := agenttest.Folder(t, agenttest.Files{
		"user/rules/default.rules": strings.Join([]string{
			"\uFEFF" + `prefix_rule(pattern=["ls"])`,
			`prefix_rule(pattern=["git", ["push", "a b"]], decision="forbidden", ` +
				`justification="No.", match=["git push"])`,
			`host_executable(name="git", paths=["/usr/bin/git"])`,
		}, "\r\n"),
		"app/.codex/rules/team.rules": "for tool in ['npm']:\n    prefix_rule([tool], decision='prompt')\n",
		"user/hooks.json": `{"hooks": {"Stop": [
			{"hooks": [{"type": "command", "command": "notify me"}]}]}}`,
		"user/config.toml": `notify = ["/opt/my tools/ring", "--token", "secret"]
			mcp_servers.own.command = "own"`,
		"user/environments.toml": `environments = [{id = "far", program = "ssh", args = ["secret"]}]`,
		"app/.codex/config.toml": `mcp_servers = {"the db" = {command = "db"}, web.url = "http://127.0.0.1"}
			[hooks.state.key]
			trusted_hash = "0"
			[[hooks.PreToolUse]]
			[[hooks.PreToolUse.hooks]]
			command = "lint --all"`,
	})
	at := func(name string) string { return filepath.Join(root, name) }

	setup, err := inspect(t, root)

	require.NoError(t, err)
	source := at("user/rules/default.rules") + ":2"
	assert.Equal(t, []sdk.Rule{
		{Text: "Bash(git push:*)", Source: source},
		{Text: "Bash(git 'a b':*)", Source: source},
	}, setup.Deny)
	assert.Equal(t, []sdk.Rule{{Text: "Bash(npm:*)", Source: at("app/.codex/rules/team.rules") + ":2"}}, setup.Ask)
	assert.Equal(t, []string{
		"Stop: notify (" + at("user/hooks.json") + ")",
		"notify: /opt/my tools/ring (" + at("user/config.toml") + ")",
		"environment: ssh (" + at("user/environments.toml") + ")",
		"PreToolUse: lint (" + at("app/.codex/config.toml") + ")",
	}, setup.Hooks)
	project := " (" + at("app/.codex/config.toml") + ")"
	assert.Equal(t, []string{"the db" + project, "web" + project}, setup.ProjectServers)
	assert.Contains(t, setup.Private, at("user/auth.json"))
}

func TestRulesAreKeptOutOfTheHome(t *testing.T) {
	home := agenttest.Folder(t, agenttest.Files{"auth.json": "login", "state_5.sqlite-wal": ""})
	mirror, err := homeForRuns(home)
	require.NoError(t, err)
	assert.Empty(t, mirror)

	agenttest.WriteFiles(t, home, agenttest.Files{"rules/default.rules": ""})
	for range 2 {
		mirror, err = homeForRuns(home)
		require.NoError(t, err)
	}
	linked, err := filepath.Glob(filepath.Join(mirror, "*"))
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(mirror, "auth.json"), filepath.Join(mirror, "sessions")}, linked)
	login, err := os.ReadFile(linked[0])
	require.NoError(t, err)
	assert.Equal(t, "login", string(login))

	agenttest.WriteFiles(t, mirror, agenttest.Files{"rules/planted.rules": ""})
	_, err = homeForRuns(home)
	assert.ErrorContains(t, err, "planted.rules")
}
