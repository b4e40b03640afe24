package api_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const inheritingJobs = `
sandbox: off
jobs:
  base: &base
    prompt: Work.
    allow: [Bash(make:*)]
    deny: [WebFetch]
    borrow: []
    sandbox: {}
  heir:
    <<: *base
    allow: [Edit]
  boxed: {prompt: Work., dir: /, sandbox: on, land: review}
  local: {prompt: Work., sandbox: on, allow: [Local], checkout: private}
`

func TestAnEditWarnsOfWhatItsLinesDoNotShow(t *testing.T) {
	r := newRig(t, inheritingJobs)
	for line, warning := range map[string]string{
		"heir allow -":    "gets its allow from a YAML anchor: ['Bash(make:*)']",
		"heir deny []":    "loses the deny that it has from a YAML anchor: [WebFetch]",
		"boxed sandbox -": "It has no sandbox",
		"boxed land -":    "merged without asking you",
		"boxed dir -":     "the config file's own folder",
	} {
		edit := r.edit(inChat, line)
		assert.Equal(t, core.EditWaiting, edit.Status, line)
		assert.Contains(t, strings.Join(edit.Warnings, "\n"), warning)
		assert.Equal(t, core.EditApplied, must(r, api.ConfirmEdit, edit.ID.String()).Status, line)
		must(r, api.UndoEdit, edit.ID.String())
	}
}

func TestATapDoesNothingOnceItsEditHasAnotherEffect(t *testing.T) {
	r := newRig(t, inheritingJobs)
	shown := r.edit(assistant, "heir allow -")
	r.edit(atMachine, "base allow +Bash")
	assert.Contains(t, refusal(r, api.ConfirmEdit, shown.ID.String()), "heir has changed since")
	assert.Equal(t, []string{"Edit"}, must(r, api.ShowJob, "heir").Steps[0].Allow)
}

func TestAnEmptyValueThatOtherJobsShareCannotBeTakenOut(t *testing.T) {
	r := newRig(t, inheritingJobs)
	for _, key := range []string{"sandbox", "borrow"} {
		_, err := r.tryEdit(inChat, "base "+key+" -")
		require.Error(t, err, key)
		assert.Contains(t, r.service.Printer().Error(err), "heir."+key+" would change too")
	}
}

func TestGivingUpARequiredCopyWaitsForATap(t *testing.T) {
	assert.Equal(t, core.EditWaiting, newRig(t, inheritingJobs).edit(inChat, "local checkout -").Status)
}

func TestAChatCannotTakeAPromptFromAFileThatTheConfigNamesElsewhere(t *testing.T) {
	script := filepath.Join(t.TempDir(), "transcribe.sh")
	require.NoError(t, os.WriteFile(script, []byte("KEY=dummy\n"), 0o600))
	r := newRig(t, "transcribe: ["+script+"]\njobs: {idle: {dir: .}}\n")
	_, err := r.tryEdit(inChat, "idle prompt_file "+script)
	require.ErrorIs(t, err, core.Say("edit.no_secrets"))
}

func TestAnEditDoesNotPutAnotherFilesSaveInForce(t *testing.T) {
	r := newRig(t, editedJobs)
	r.edit(inChat, "fixer model small")
	cfg := r.service.Live.Current()
	_, err := cfg.Draft()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(cfg.SecretsFile(), []byte("SOME_TOKEN=dummy\n"), 0o600))
	_, err = cfg.Draft()
	require.ErrorIs(t, err, config.ErrNotInForce)
}

func TestAWarningIsStoredWithoutItsSecret(t *testing.T) {
	r := newRig(t, editedJobs)
	project := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(project, "file"), nil, 0o600))
	for _, args := range []string{"init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -q -m a"} {
		require.NoError(t, exec.Command("git", append([]string{"-C", project}, strings.Fields(args)...)...).Run())
	}
	r.service.Environ = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	wanted := api.NewJob{Dir: project, Preset: "review", Tests: "curl https://example.org/very-secret-path"}
	edit, err := api.AddJob.Call(t.Context(), r.service, atMachine, wanted)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(edit.Warnings, "\n"), "curl [secret]")
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		stored, _ := tx.Edits().Get(edit.ID)
		assert.NotContains(t, fmt.Sprintf("%#v", stored), "very-secret")
	})
}
