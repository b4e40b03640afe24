package policy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// scratch is a repository made by testdata/fixture.sh, beside an empty home folder.
type scratch struct{ dir, home string }

func newScratch(t testing.TB) scratch {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the fixture needs bash")
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := scratch{dir: filepath.Join(root, "repo"), home: filepath.Join(root, "home")}
	require.NoError(t, os.Mkdir(s.dir, 0o700))
	require.NoError(t, os.Mkdir(s.home, 0o700))
	fixture, err := os.ReadFile("testdata/fixture.sh")
	require.NoError(t, err)
	s.prepare(t, string(fixture))
	return s
}

func (s scratch) bash(script string) *exec.Cmd {
	bash := exec.Command("bash", "-c", script)
	bash.Dir = s.dir
	bash.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "GIT_CONFIG_NOSYSTEM=1"}
	return bash
}

func (s scratch) prepare(t testing.TB, script string) {
	t.Helper()
	output, err := s.bash("set -e\n" + script).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func (s scratch) policy(t testing.TB, scope Scope) *Policy {
	t.Helper()
	scope.Dir, scope.Home = s.dir, s.home
	p, err := New(scope)
	require.NoError(t, err)
	return p
}

func rules(texts ...string) (list []core.Rule) {
	for _, text := range texts {
		list = append(list, core.Rule{Text: text, Source: "config.yaml:7"})
	}
	return list
}

func bash(command string) core.Action { return core.Action{Tool: core.ToolBash, Command: command} }

type commandCase struct {
	Want, Command             string
	Allow, Ask, Serious, Deny []string
}

// readCases loads testdata. The verdicts in night.jsonl and spellings.jsonl were labelled by a model.
func readCases(t testing.TB) (cases []commandCase) {
	t.Helper()
	names, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			var c commandCase
			require.NoError(t, json.Unmarshal([]byte(line), &c), line)
			cases = append(cases, c)
		}
	}
	require.NotEmpty(t, cases)
	return cases
}

func TestEveryCaseGetsItsVerdictAloneAndWrappedAsCodexSendsIt(t *testing.T) {
	s := newScratch(t)
	for _, c := range readCases(t) {
		p := s.policy(t, Scope{Rules: core.Rules{
			Allow: rules(c.Allow...), Ask: rules(c.Ask...), Serious: rules(c.Serious...), Deny: rules(c.Deny...),
		}})
		wrapped := "/bin/bash -lc '" + strings.ReplaceAll(c.Command, "'", `'"'"'`) + "'"
		for _, command := range []string{c.Command, wrapped} {
			got := p.evaluate(bash(command))
			isRight := string(got.Verdict) == c.Want || c.Want == "not-allow" && got.Verdict != core.Allow
			if !isRight {
				t.Errorf("%s\nwith allow %q and deny %q: want %s, got %s: %v",
					command, c.Allow, c.Deny, c.Want, got.Verdict, got.Reason)
				break
			}
			assert.False(t, got.Reason.IsZero(), command)
		}
	}
}
