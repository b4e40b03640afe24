package setup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

func TestEachPresetSaysHowItsWorkLands(t *testing.T) {
	for name, want := range map[string]core.LandMode{
		"": core.LandReview, "review": core.LandReview, "commit": core.LandMerge, "push": core.LandPush,
		"pr": core.LandPR,
	} {
		f := newCommitFixture(t)
		repo, _ := gittest.WithRemote(t, "https://git.example.org/o/r")
		f.Dir, f.Preset, f.Tests = repo.Dir, name, "make test"
		cfg := f.mustWrite()
		assert.Equal(t, core.CopySettings{Private: true, Verify: "make test", Land: want, IsRequired: true},
			cfg.Jobs[0].Copy, name)
		assert.Len(t, allowed(cfg, "Local"), 1)
		assert.Empty(t, allowed(cfg, "Bash(git push"))
	}
}

func TestAPresetIsRefusedWhereItCouldNotLand(t *testing.T) {
	f := newCommitFixture(t)
	f.typeLines()
	f.Preset = "pr"
	f.assertFails(t.Context(), "has no remote to push to")

	untracked := filepath.Join(f.Dir, "untracked")
	require.NoError(t, os.Mkdir(untracked, 0o700))
	for _, dir := range []string{untracked, gittest.New(t).Dir} {
		f.Dir, f.Preset = dir, "review"
		f.assertFails(t.Context(), "has no committed file")
	}
	f.Preset = ""
	assert.Equal(t, "reviewer", f.mustWrite().Jobs[0].Name)
}

func TestTheTestsAreNeverTriedOutsideASandbox(t *testing.T) {
	f := newCommitFixture(t)
	f.NoSandbox, f.TestsTimeout, f.Tests = true, time.Minute, "echo > "+f.path("ran")
	assert.Equal(t, f.Tests, f.mustWrite().Jobs[0].Copy.Verify)
	assert.Contains(t, f.output.String(), "was not tried")
	assert.NoFileExists(t, f.path("ran"))
}

func TestAJobWithNoTestsIsSaidToLandUnverified(t *testing.T) {
	f := newCommitFixture(t)
	f.Preset, f.Tests = "commit", "-"
	assert.Empty(t, f.mustWrite().Jobs[0].Copy.Verify)
	assert.Regexp(t, `(?s)has no test command.*land without being verified`, f.output.String())
}

func TestSetupIsGuessedOnlyForDependenciesThatCannotBeBorrowed(t *testing.T) {
	const manifest = `{"devDependencies": {"answer": "1"}}`
	for want, files := range map[string]map[string]string{
		"npm ci":                         {"package.json": manifest, "package-lock.json": ""},
		"pnpm install --frozen-lockfile": {"package.json": manifest, "pnpm-lock.yaml": ""},
		"npm install --no-package-lock":  {"package.json": manifest},
		"":                               {"package.json": manifest, "package-lock.json": "", "node_modules/a": ""},
	} {
		repo := gittest.New(t)
		for name, text := range files {
			repo.Write(name, text)
		}
		assert.Equal(t, want, preset.GuessSetup(repo.Dir))
		repo.Write("package.json", "{}")
		assert.Empty(t, preset.GuessSetup(repo.Dir))
	}
}
