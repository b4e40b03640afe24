package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func TestAChangeOnAWorkerIsVerifiedReadAndMerged(t *testing.T) {
	t.Parallel()
	// The command holds verify up until the test lets it pass, so that the worker can be killed meanwhile.
	home, office := twoMachines(t, longLease, `
jobs:
  fixer:
    host: office
    agent: fake
    dir: app
    prompt: Fix it.
    land: review
    verify: touch ~/verifying; until test -e ~/go; do sleep 0.02; done; grep Mended fix.txt`)
	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")
	require.NoError(t, os.WriteFile(filepath.Join(agent.Dir, "fix.txt"), []byte("Mended.\n"), 0o600))
	office.Git("-C", agent.Dir, "add", "fix.txt")
	office.Git("-C", agent.Dir, "commit", "-qm", "Mend the form")
	agent.Done("Fixed the form.")

	office.Eventually("verify to begin", func() bool {
		_, err := os.Stat(filepath.Join(office.Home(), "verifying"))
		return err == nil
	})
	office.Worker().Kill()
	require.NoError(t, os.WriteFile(filepath.Join(office.Home(), "go"), nil, 0o600))
	office.StartWorker()
	assert.Empty(t, home.WaitRuns("fixer", core.RunDone)[0].Troubles)
	assert.Regexp(t, `(?s)start .*end +done.*Mended.*verify +passed`, home.Veglia("logs", "fixer"))

	change := nighttest.JSON[[]api.Change](home.Night, "changes")[0]
	assert.Equal(t, core.ChangeWaiting, change.Status)
	assert.True(t, change.Verified)
	assert.NoFileExists(t, office.Path("app/fix.txt"))
	assert.Contains(t, home.Veglia("changes", "diff", change.ID.String()), "+Mended.")

	home.Veglia("changes", "merge", change.ID.String())
	assert.Equal(t, core.ChangeMerged, nighttest.JSON[[]api.Change](home.Night, "changes")[0].Status)
	assert.Equal(t, "Mend the form\nBegin", office.Git("log", "--format=%s"))
	assert.Equal(t, "Mended.\n", office.ReadFile("app/fix.txt"))
	assert.Equal(t, "Begin", home.Git("log", "--format=%s"))
}
