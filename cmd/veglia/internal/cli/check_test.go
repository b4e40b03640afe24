package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const claudeSettings = `{
	"permissions": {"deny": ["Bash(make clean:*)"]},
	"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "audit.sh"}]}]}
}`

func TestCheckWarnsAndStillPasses(t *testing.T) {
	h := newHome(t, `allow: ["Bash(sh:*)"]`+"\n"+
		"jobs: {a: {dir: app, prompt: x}, b: {dir: app, prompt: x}, c: {dir: absent, run: ls}}\nsandbox: off")
	h.write("app/.claude/settings.json", claudeSettings)
	found := decoded[findings](h, "check")
	assert.True(t, found.OK)
	require.Len(t, found.Warnings, 3)
	assert.Contains(t, found.Warnings[0], "absent does not exist")
	assert.Contains(t, found.Warnings[1], "Bash(sh:*)")
	assert.Contains(t, found.Warnings[2], "PreToolUse")
	assert.Contains(t, h.ok("check"), "is valid: 3 jobs.")
}

func TestCheckListsEveryError(t *testing.T) {
	h := newHome(t, "telegram:\n  token: ${UNSET}\njobs: {a: {promt: x}}")
	lines := strings.Split(strings.TrimSpace(h.fails("check")), "\n")
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0], "config.yaml:3: token: ${UNSET} is not set")
	assert.Contains(t, lines[1], "config.yaml:4: Unknown key")
	assert.Contains(t, h.typed("", "check", "--json").out, `"ok": false`)
}

func TestCheckHasPluginsCheckTheirKeys(t *testing.T) {
	h := newHome(t, "notifiers:\n  hook: {type: webhook, url: 'http://127.0.0.1:1/x', secrte: swordfish}\n"+
		"agents:\n  mine: {path: absent}")
	said := h.fails("check")
	assert.Regexp(t, `config.yaml:3.*secrte`, said)
	assert.Regexp(t, `mine.*absent|absent.*mine`, said)
	assert.NotContains(t, said, "swordfish")
}

func TestPolicyCheck(t *testing.T) {
	h := newHome(t, `
deny: ["Bash(git stash:*)"]
jobs:
  fixer: {dir: app, prompt: x, allow: [Edit, "Bash(make:*)", "WebFetch(domain:go.dev)"]}
  release: {dir: app, run: [npm publish, ask: make deploy]}
`)
	h.write("app/.claude/settings.json", claudeSettings)
	for line, want := range map[string]string{
		"--job fixer -- ls -la":                           "allow",
		"--job fixer -- make test":                        "allow",
		"--job fixer -- make clean":                       "deny",
		"--job fixer -- npm test":                         "ask",
		"--job fixer -- npm publish":                      "serious",
		"--job fixer --tool edit -- main.go":              "allow",
		"--job fixer --tool Read -- .env":                 "serious",
		"--job fixer --tool Read -- ../config.yaml":       "deny",
		"--job fixer --tool WebFetch -- https://go.dev/x": "allow",
		"--job fixer --tool mcp__github__merge -- {}":     "ask",
		"--job release -- npm publish":                    "allow",
		"--job release -- make deploy":                    "ask",
		"-- git stash":                                    "deny",
	} {
		got := decoded[record](h, strings.Fields("policy check "+line)...)
		assert.Equal(t, want, got["verdict"], line)
		assert.NotEmpty(t, got["reason"], line)
	}
	explained := h.ok("policy", "check", "--job", "fixer", "--", "ls && git stash")
	assert.Regexp(t, `(?s)^deny: .*allow +ls\n.*deny +git stash\n.*config.yaml:3`, explained)

	h.serve()
	h.ok("grants", "add", "fixer", "Bash(npm test:*)")
	assert.Equal(t, "allow", decoded[record](h, "policy", "check", "--job", "fixer", "--", "npm test")["verdict"])
}

func TestPolicyCheckAllowsAGrepOnlyIfTheAgentSkipsSecretFiles(t *testing.T) {
	h := newHome(t, `
jobs:
  skips: {dir: app, prompt: x, agent: claude}
  reads: {dir: app, prompt: x, agent: codex}
  commands: {dir: app, run: ls}
`)
	h.write("app/.env", "KEY=dummy")
	for job, want := range map[string]string{"skips": "allow", "reads": "deny", "commands": "deny"} {
		got := decoded[record](h, "policy", "check", "--job", job, "--tool", "Grep", "--", "KEY")
		assert.Equal(t, want, got["verdict"], job)
	}
}

func TestCheckNamesWhatOfAnAgentsOwnSetUpDoesNotApply(t *testing.T) {
	h := newHome(t, `sandbox: off
jobs:
  a: {dir: app, prompt: x}
  b: {dir: app, prompt: x, agent: codex, max_cost: 2}
  c: {dir: app, run: ls, max_cost: 2}`)
	h.write("app/.claude/settings.json", `{"permissions": {"deny": ["Bash(sudo:*", {"tool": "Bash"}]},
		"hooks": {"_comment": "later"}}`)
	h.write("app/.mcp.json", `{"mcpServers": {"tracker": {"command": "tracker-mcp"}}}`)
	found := decoded[findings](h, "check")
	assert.True(t, found.OK)
	require.Len(t, found.Warnings, 5)
	assert.Regexp(t, "^b: max_cost cannot stop codex", found.Warnings[0])
	assert.Regexp(t, "^c: max_cost has no effect", found.Warnings[1])
	assert.Regexp(t, `tracker .*\.mcp\.json.* is off`, found.Warnings[2])
	assert.Regexp(t, `every use of its tool asks.*settings\.json.*Bash\(sudo:\*`, found.Warnings[3])
	assert.Regexp(t, `has no effect.*settings\.json`, found.Warnings[4])
}
