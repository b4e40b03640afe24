package policy

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func narrowRulesFor(p *Policy, action core.Action) []string {
	return p.NarrowRules(action, p.Evaluate(action))
}

func TestACommandGetsRulesForItsSubcommand(t *testing.T) {
	p := newScratch(t).policy(t, Scope{})
	for command, want := range map[string][]string{
		"npm run test:unit -- cart":         {"Bash(npm run test:unit:*)", "Bash(npm run test:*)"},
		"npm run lint 2>&1 | tail -5":       {"Bash(npm run lint:*)"},
		"gh issue view 12 --comments":       {"Bash(gh issue view:*)"},
		"cd . && timeout 60 go test ./...":  {"Bash(go test:*)"},
		"bash -lc 'cargo clippy --release'": {"Bash(cargo clippy:*)"},
		"uv run pytest -x":                  {"Bash(uv run pytest:*)"},
		"python3 -m pytest tests":           {"Bash(python3 -m pytest:*)"},
		"npx tsc --noEmit":                  {"Bash(npx tsc:*)"},
	} {
		assert.Equal(t, want, narrowRulesFor(p, bash(command)), command)
	}
}

func TestNoCommandSteersTheSuggestionToARuleThatRunsAnything(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{Ask: rules("Bash(cargo test:*)")}})
	for _, command := range []string{
		"bash test", "sh -c ./test", "python3 test", "python3 -c 'print(1)'", "python3 -m pip install x", "node test",
		"env X=1 ./test", "ls | xargs touch", "sudo npm test", "npx cowsay", "npx -p evil tsc",
		"npx npx npx npx npx sh",
		"uv run python x.py", "uv run --with evil pytest", "go run ./x", "npm exec test", "npm install test",
		"yarn run node", "git -c core.pager=x rebase main", "git push", "git config a.b c", "docker run test",
		"ssh test", "make test", "curl list", "rm test", "gh api user", "./npm test", "bin/pytest", "NPM test",
		"NODE_OPTIONS=-rx npm test", "npm run '*'", "npm run 'a b'", "npm run 'a),Bash(sh'", "npm run -s", "npm run",
		"npm run $X", "'npm test' x", "npm run tést", "npm run " + strings.Repeat("a", 100), "npm publish",
		"cargo test", "npx cargo build", "npx pytest", "bunx gh issue view 1", "python3 -m go test",
		"go test " + strings.Repeat("a", maxNarrowCommand),
	} {
		assert.Empty(t, narrowRulesFor(p, bash(command)), command)
	}
}

func TestAnEditGetsRulesForItsFoldersWithinTheJob(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, "ln -s ../home linked")
	p := s.policy(t, Scope{})
	for path, want := range map[string][]string{
		"docs/a.md":          {"Edit(docs/**)"},
		"docs/api/a.md":      {"Edit(docs/api/**)", "Edit(docs/**)"},
		"docs/**/a.md":       {"Edit(docs/**)"},
		"docs/../site/a.md":  {"Edit(site/**)"},
		"a.md":               nil,
		"*/a.md":             nil,
		"{a,b}/a.md":         nil,
		"~x/a.md":            nil,
		".tools/a.md":        nil,
		"../home/notes/a.md": nil,
		"linked/notes/a.md":  nil,
	} {
		assert.Equal(t, want, narrowRulesFor(p, onPaths(core.ToolWrite, path)), path)
	}

	above := scratch{dir: filepath.Dir(s.home), home: s.home}.policy(t, Scope{})
	assert.Equal(t, []string{"Edit(home/notes/**)"}, narrowRulesFor(above, onPaths(core.ToolWrite, "home/notes/a.md")))
}

func TestAFetchGetsARuleForOnePublicHost(t *testing.T) {
	p := newScratch(t).policy(t, Scope{})
	for address, want := range map[string][]string{
		"https://Docs.Example.org/a?b":         {"WebFetch(domain:docs.example.org)"},
		"https://go.example@other.example.org": {"WebFetch(domain:other.example.org)"},
		"https://*.example.org/":               nil,
		"https://exаmple.org/":                 nil,
		"http://localhost:8080/":               nil,
		"http://printer.local/":                nil,
		"http://192.0.2.1/":                    nil,
		"file:///a":                            nil,
	} {
		assert.Equal(t, want, narrowRulesFor(p, core.Action{Tool: core.ToolWebFetch, URL: address}), address)
	}
}

func TestTryingARuleSurveysTheCheckoutNoSecondTime(t *testing.T) {
	surveys := 0
	p := newScratch(t).policy(t, Scope{OwnersCommands: func() []core.Action {
		surveys++
		return nil
	}})
	edit := onPaths(core.ToolWrite, "docs/a.md")
	wider, err := p.Granting(core.Rule{Text: "Edit(docs/**)"})
	require.NoError(t, err)
	assert.Equal(t, core.Allow, wider.Evaluate(edit).Verdict)
	assert.Equal(t, core.Ask, p.Evaluate(edit).Verdict)
	assert.Same(t, p.sensitive(), wider.sensitive())
	assert.Equal(t, 1, surveys)
}
