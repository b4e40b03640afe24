package preflight

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/locales"
)

func TestAMistypedBranchOrBorrowAndAMissingRemoteAreFound(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("README", "Begin")
	repo.Write("local/a.env", "")
	text := strings.ReplaceAll(`jobs:
  sound: {dir: REPO, prompt: Fix., branch: main, borrow: [local, "**/*.env"]}
  inplace: {dir: ., prompt: Fix.}
  branch: {dir: REPO, prompt: Fix., branch: mian}
  borrow: {dir: REPO, prompt: Fix., borrow: [locale]}
  push: {dir: REPO, prompt: Fix., land: push}`, "REPO", fmt.Sprintf("%q", repo.Dir))
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "config.yaml"), []byte(text), bundled.Types(), config.Options{})
	require.NoError(t, err)
	var found []string
	checks := Checks{Config: cfg, Environ: os.Environ(), jobs: cfg.Jobs, starts: newStarts()}
	for _, finding := range checks.copies(t.Context()) {
		found = append(found, string(finding.Level)+" "+locales.For(core.Preferences{}).Say(finding.Text))
	}
	require.Len(t, found, 3, found)
	for _, want := range []string{
		`failed branch: .* If you meant main`, `warning borrow: The job borrows locale,`,
		`failed push: .* has no remote`,
	} {
		assert.Regexp(t, want, strings.Join(found, "\n"))
	}
}
