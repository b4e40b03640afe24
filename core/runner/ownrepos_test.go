package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

func TestARemoteThatARunAddsIsNotItsOwnRepository(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	repo := gittest.New(t)
	repo.Git("remote", "add", "origin", "https://forge.example/me/app")
	assignment := core.Assignment{Rules: core.Rules{Allow: []core.Rule{{Text: "OwnRepo(gh pr view:*)"}}}}
	e := newEvaluator(assignment, &config.Config{}, &troubles{})
	require.NoError(t, e.configure(repo.Dir, core.AgentSetup{}, core.SandboxView{Level: core.LevelFiles}))

	repo.Git("remote", "add", "other", "https://forge.example/me/private")
	e.replaceGrants(nil)
	for name, want := range map[string]core.Verdict{"me/app": core.Allow, "me/private": core.Ask} {
		action := core.Action{Tool: core.ToolBash, Command: "gh pr view -R " + name, Dir: repo.Dir}
		assert.Equal(t, want, e.evaluate(action).Verdict, name)
	}
}
