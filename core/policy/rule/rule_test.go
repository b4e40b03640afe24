package rule

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

func mustParse(t *testing.T, text string) Rule {
	t.Helper()
	parsed, err := Parse(core.Rule{Text: text})
	require.NoError(t, err)
	return parsed
}

func TestAFaultyRuleNamesItsFix(t *testing.T) {
	for text, fix := range map[string]string{
		" ":                        "Bash(npm test:*)",
		"npm test":                 `"Bash(npm test:*)"`,
		"bash(ls)":                 "did you mean Bash?",
		"Raed(.env)":               "did you mean Read?",
		"Bash(npm test":            `end with ")"`,
		"Bash()":                   "write Bash alone",
		"Bash(:*)":                 "write Bash alone",
		"Read([a)":                 "unclosed",
		"WebFetch(https://go.dev)": "WebFetch(domain:go.dev)",
		"mcp__github(issues)":      "nothing in parentheses",
		strings.Repeat("A", 5000):  "longer than 4096 bytes",
	} {
		_, err := Parse(core.Rule{Text: text})
		assert.ErrorContains(t, err, fix)
	}
}

func TestCommandRules(t *testing.T) {
	for _, c := range []struct {
		rule, command string
		allows        bool
		forbids       word.Match
	}{
		{"Bash(npm test:*)", "npm test", true, word.Yes},
		{" Bash( npm  test * ) ", "npm test -- a", true, word.Yes},
		{"Bash(npm test:*)", "npm testing", false, word.No},
		{"Bash(npm run test:*)", "npm run test:unit", true, word.Yes},
		{"Bash(npm test)", "npm test a", false, word.No},
		{"Bash(git * main)", "git push origin main", true, word.Yes},
		{`Bash(ls \*)`, "ls a", false, word.No},
		{"Bash(rm -rf:*)", "rm -f a -r", false, word.Yes},
		{"Bash(rm -rf:*)", "rm -f a", false, word.No},
		{"Bash(git push --force:*)", "git push origin --force", false, word.Yes},
		{"Bash(kubectl delete:*)", "kubectl -n a delete b", false, word.Yes},
		{"Bash(git log:*)", "git show log", false, word.No},
		{"Bash(git log:*)", "git " + word.One, false, word.Maybe},
	} {
		command, ok := mustParse(t, c.rule).Command()
		require.True(t, ok)
		assert.Equal(t, c.allows, command.Allows(strings.Fields(c.command)), "%v", c)
		assert.Equal(t, c.forbids, command.Forbids(strings.Fields(c.command)), "%v", c)
	}
}

func TestPathRules(t *testing.T) {
	anchors := Anchors{Dir: "/none/build/job", Home: "/none/home"}
	for _, c := range []struct {
		spec, path      string
		allows, forbids bool
	}{
		{".env", "/none/build/job/a/.env", true, true},
		{".env", "/none/other/.env", false, true},
		{".env", "/none/build/job/.env.example", false, false},
		{"./.env", "/none/build/job/a/.env", false, false},
		{"build", "/none/build/job/a", false, false},
		{"secrets/", "/none/build/job/a/secrets/b", true, true},
		{"docs/**", "/none/build/job/docs/a/b", true, true},
		{"docs/**", "/none/build/job/a/docs/b", false, false},
		{"**/gen/*.go", "/none/build/job/a/gen/b.go", true, true},
		{"/docs/*.md", "/none/build/job/docs/a.md", true, true},
		{"/none/x/**", "/none/x/a", false, true},
		{"//none/x/**", "/none/x/a", true, true},
		{"~/notes", "/none/home/notes/a", true, true},
		{"../peer/**", "/none/build/peer/a", true, true},
	} {
		parsed := mustParse(t, "Read("+c.spec+")")
		allowing, forbidding := parsed.NarrowPath(anchors), parsed.WidePath(anchors)
		assert.Equal(t, c.allows, allowing.Matches(c.path), "%v", c)
		assert.Equal(t, c.forbids, forbidding.Matches(c.path), "%v", c)
	}
}
