package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestWhatStaysInsideTheSandbox(t *testing.T) {
	s := inSandbox(t)
	stays := func(p *Policy, action core.Action) bool { return p.StaysInside(action, p.evaluate(action).Needs) }
	fetch := func(url string) core.Action { return core.Action{Tool: core.ToolWebFetch, URL: url} }
	edit := func(path string) core.Action { return core.Action{Tool: core.ToolEdit, Paths: []string{path}} }
	host := func(to string) core.Action { return core.Connection{To: to}.Action() }

	sandboxed := s.sandboxed(t, Scope{})
	for _, action := range []core.Action{
		bash("npm install"), edit("src/a.go"), fetch("https://example.org/a"), host("example.org:443"),
	} {
		assert.True(t, stays(sandboxed, action), action.Text())
	}
	for _, action := range []core.Action{
		routed(core.ToOutside, "make"), bash("git push"), bash("gh pr create"), edit(s.home + "/notes/a.md"),
		{Tool: core.ToolRead, Paths: []string{s.home + "/notes/a.md"}}, {Tool: "mcp__db__query"},
		fetch("http://localhost:8080"), fetch("http://192.168.1.1"), fetch("http://nas/"),
		fetch("http://nas.home/"), host("printer.local:80"),
	} {
		assert.False(t, stays(sandboxed, action), action.Text())
	}

	bare := s.policy(t, Scope{})
	assert.False(t, stays(bare, bash("npm install")))
	assert.False(t, stays(bare, edit("src/a.go")))
	assert.True(t, stays(bare, fetch("https://example.org/a")))
}

func TestNeverForbidsWhatTheRulesWouldAllow(t *testing.T) {
	s := inSandbox(t)
	for _, action := range []core.Action{
		bash("npm install left-pad"), {Tool: core.ToolEdit, Paths: []string{"src/a.go"}},
		{Tool: core.ToolWebFetch, URL: "https://example.org/a"}, core.Connection{To: "example.org:443"}.Action(),
	} {
		scope := allowing("Local", "WebFetch", "Network(example.org)")
		assert.Equal(t, core.Allow, s.sandboxed(t, scope).evaluate(action).Verdict, action.Text())
		scope.Grants = []core.Grant{{Scope: *s.sandboxed(t, Scope{}).evaluate(action).Grant, Forbids: true}}
		assert.Equal(t, core.Deny, s.sandboxed(t, scope).evaluate(action).Verdict, action.Text())
		assert.Equal(t, core.Allow, s.sandboxed(t, scope).evaluate(bash("npm test")).Verdict)
	}
}
