package setup

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/locales"
)

// evaluatorOf gives the verdicts of the config that a preset becomes. No command is run.
func evaluatorOf(t *testing.T, one preset.Preset, tests string) func(core.Action) core.Verdict {
	t.Helper()
	return evaluatorAt(t, core.LevelFiles, one, tests)
}

func evaluatorAt(
	t *testing.T, level core.SandboxLevel, one preset.Preset, tests string,
) func(core.Action) core.Verdict {
	t.Helper()
	plan := Plan{Chat: NoChat, Dir: t.TempDir(), Tests: tests, preset: one, Sandbox: core.SandboxSupport{Level: level}}
	require.NoError(t, exec.Command("git", "init", "-q", plan.Dir).Run())
	plan.Agent = "claude"
	text, err := plan.text(bundled.Types(), locales.For(core.Preferences{}).Say)
	require.NoError(t, err)
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "config.yaml"), text, bundled.Types(), config.Options{})
	require.NoError(t, err)
	rules := cfg.Jobs[0].Steps[0].Rules
	assert.Empty(t, cfg.Warnings)
	assert.Empty(t, policy.Warnings(rules))
	scope := policy.Scope{Dir: plan.Dir, Home: t.TempDir(), Rules: rules, Protected: cfg.Protected}
	scope.Sandbox = core.SandboxView{Level: level, HoldsCommands: level == core.LevelFull}
	rulesPolicy, err := policy.New(scope)
	require.NoError(t, err)
	return func(action core.Action) core.Verdict {
		action.Dir = plan.Dir
		return rulesPolicy.Evaluate(action).Verdict
	}
}

func TestTheDigestWritesOnlyItsOwnFolder(t *testing.T) {
	digest, err := preset.Find(preset.Digest)
	require.NoError(t, err)
	evaluate := evaluatorOf(t, digest, "")
	for command, want := range map[string]core.Verdict{
		"mkdir -p digests": core.Allow, "echo x > digests/2027-03-05.md": core.Allow, "echo x >> monday.md": core.Ask,
	} {
		assert.Equal(t, want, evaluate(core.Action{Tool: core.ToolBash, Command: command}), command)
	}
}

func TestEachPresetCanFinishItsWorkAndNoMore(t *testing.T) {
	const allow, ask, serious, deny = core.Allow, core.Ask, core.Serious, core.Deny
	// The other presets that commit have the rules of the second.
	all := preset.All()
	evaluators := []func(core.Action) core.Verdict{evaluatorOf(t, all[0], ""), evaluatorOf(t, all[1], "go test ./...")}
	for _, later := range all[2:5] {
		assert.Equal(t, [][]string{all[1].Allow, all[1].Deny}, [][]string{later.Allow, later.Deny}, later.Name)
	}
	for _, group := range []struct {
		verdicts []core.Verdict
		commands []string
	}{
		{[]core.Verdict{allow, allow}, []string{
			"git log --since='1 day ago' --stat", "git status --short", "git diff --cached",
			"grep -rn TODO . | head -20", "git branch -vv", "gh issue view 3 --comments", "gh pr checks",
		}},
		{[]core.Verdict{ask, allow}, []string{
			"git fetch", "git fetch origin main", "git pull --ff-only", "go test ./... 2>&1 | tail -20",
			"go test -run TestLogin ./auth",
			"git add auth/login.go auth/login_test.go", "git add ./auth/login.go", "git add -- a.go",
			"git add .gitignore",
			"git commit -m 'Fix a crash'", "git commit -qm 'Handle -a and --all'",
			"git commit -m 'Fix a crash' -- a.go",
			"git add a.go && git commit -m \"$(cat <<'EOF'\nFix a crash\n\nIt's the empty name.\nEOF\n)\"" +
				" && git status",
		}},
		{[]core.Verdict{deny, allow}, []string{"mkdir -p auth/testdata", "echo x > auth/new.go"}},
		{[]core.Verdict{ask, allow}, []string{"git add -A", "git commit -am x"}},
		{[]core.Verdict{ask, ask}, []string{"git push", "git push -u origin HEAD"}},
		{[]core.Verdict{ask, deny}, []string{
			"git stash", "git stash push -m x", "git checkout main", "git checkout -b fix", "git switch main",
			"git add a.go && git stash",
		}},
		{[]core.Verdict{serious, serious}, []string{
			"git push --force", "git push origin :main", "git push origin +main", "git reset --hard",
		}},
		{[]core.Verdict{ask, ask}, []string{"npm install left-pad", "curl https://example.org"}},
		{[]core.Verdict{ask, ask}, []string{"gh pr merge 3", "gh issue view 3 --repo some/other"}},
	} {
		for _, command := range group.commands {
			for i, evaluate := range evaluators {
				verdict := evaluate(core.Action{Tool: core.ToolBash, Command: command})
				assert.Equal(t, group.verdicts[i], verdict, "%s: %s", all[i].Name, command)
			}
		}
	}
	for i, want := range []core.Verdict{deny, allow} {
		edit := core.Action{Tool: core.ToolEdit, Paths: []string{"auth/login.go"}}
		assert.Equal(t, want, evaluators[i](edit), all[i].Name)
	}
}

func TestInAFullSandboxOnlyTheReadPresetAsksAboutLocalWork(t *testing.T) {
	const allow, ask = core.Allow, core.Ask
	for i, one := range preset.All()[:2] {
		evaluate := evaluatorAt(t, core.LevelFull, one, "")
		for command, want := range map[string][2]core.Verdict{
			"npm install && python3 repro.py": {ask, allow},
			"git stash && make test":          {ask, allow},
			"git add -A":                      {ask, allow},
			"git push":                        {ask, ask},
		} {
			verdict := evaluate(core.Action{Tool: core.ToolBash, Command: command})
			assert.Equal(t, want[i], verdict, "%s: %s", one.Name, command)
		}
	}
}

func TestTheTestCommandIsAllowedAsItWasTyped(t *testing.T) {
	for _, command := range []string{
		"make lint && make test", "pytest tests/*.py", "./gradlew test", `npm test -- --grep "a b"`,
		"CI=1 npm test", "uv run pytest",
	} {
		evaluate := evaluatorOf(t, preset.All()[1], command)
		assert.Equal(t, core.Allow, evaluate(core.Action{Tool: core.ToolBash, Command: command}), command)
	}
}
