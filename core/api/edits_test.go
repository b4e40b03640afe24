package api_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const editedJobs = `
heartbeat_url: https://example.org/very-secret-path
agents:
  loose: {type: acp, command: agent, policy: observed}
jobs:
  fixer:
    schedule: daily 02:00  # at night
    prompt: Fix.
    max_cost: 5
    allow: [Local, Edit]
    deny: [WebFetch]
  pusher: {prompt: Push., land: push}

  # It tells the monitor.
  ping:
    run: curl https://example.org/very-secret-path
  team:
    steps:
      - {name: plan, prompt: Plan.}
      - {name: do, prompt: Do.}
`

var (
	inChat    = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "owner", Via: "telegram"}}
	atMachine = api.Caller{Role: api.AsOwner, Actor: core.Actor{Name: "owner", Via: core.ViaCommandLine}}
	assistant = api.Caller{Role: api.AsAssistant, Actor: core.Actor{Name: "owner", Via: core.ViaMCP}}
)

// tryEdit takes a job, a key and a value in one line, with a plus or a minus before the value as in a chat.
func (r *rig) tryEdit(caller api.Caller, line string) (api.Edit, error) {
	words := strings.SplitN(line, " ", 3)
	key := api.JobKey{Job: words[0], Key: words[1], Value: words[2]}
	for mark, mode := range map[string]jobedit.Mode{"+": jobedit.Add, "-": jobedit.Remove} {
		if value, isMarked := strings.CutPrefix(words[2], mark); isMarked && value != "" {
			key.Value, key.Mode = value, mode
		}
	}
	return api.EditJob.Call(r.Context(), r.service, caller, key)
}

func (r *rig) edit(caller api.Caller, line string) api.Edit {
	r.Helper()
	edit, err := r.tryEdit(caller, line)
	require.NoError(r, err, line)
	return edit
}

func (r *rig) file() string {
	data, err := os.ReadFile(r.service.Live.Current().Path)
	require.NoError(r, err)
	return string(data)
}

// saveByHand changes the file as an editor would. With reload, the daemon has read it.
func (r *rig) saveByHand(old, text string, reload bool) {
	current := r.service.Live.Current()
	require.Contains(r, r.file(), old)
	require.NoError(r, os.WriteFile(current.Path, []byte(strings.Replace(r.file(), old, text, 1)), 0o600))
	if reload {
		next, err := current.Reload()
		require.NoError(r, err)
		r.service.Live.Replace(next)
	}
}

func TestOnlyAnEditThatWidensAJobWaitsForATap(t *testing.T) {
	r := newRig(t, editedJobs)
	original := r.file()
	for _, line := range []string{
		"fixer schedule “0 3 * * 1-5”", "FIXER Prompt: Fix two.", "fixer model small", "fixer schedule -",
		"fixer max_cost 2", "fixer deny +Bash(rm:*)", "fixer allow -Edit", "pusher land review", "pusher max-cost 1",
		"team steps.do.prompt Do it well.", "ping schedule every 1h",
	} {
		edit := r.edit(inChat, line)
		assert.Equal(t, core.EditApplied, edit.Status, line)
		assert.NotEqual(t, original, r.file(), line)
		assert.Equal(t, core.EditUndone, must(r, api.UndoEdit, "").Status)
		require.Equal(t, original, r.file(), line)
	}
	for _, line := range []string{
		"fixer allow +Bash", "fixer deny -", "fixer deny Edit", "fixer dir /", "fixer land push", "fixer max_cost 6",
		"fixer max_cost -", "fixer verify make", "fixer setup make", "fixer if test -f x", "fixer checkout shared",
		"pusher sandbox off", "fixer sandbox.ports 5432", "fixer agent loose", "fixer mailbox on", "ping run id",
		"fixer judge {may_allow: WebSearch}", "team steps.1.allow Edit", "team steps.2 -", "fixer borrow .env",
		"fixer notes_dir /", "fixer host elsewhere", "fixer mail_to ping", "fixer allow -Local",
	} {
		edit := r.edit(inChat, line)
		assert.Equal(t, core.EditWaiting, edit.Status, line)
		require.Equal(t, original, r.file(), line)
		assert.Equal(t, core.EditApplied, must(r, api.ConfirmEdit, edit.ID.String()).Status)
		assert.NotEqual(t, original, r.file(), line)
		must(r, api.UndoEdit, edit.ID.String())
		require.Equal(t, original, r.file(), line)
	}
	assert.Contains(t, r.edit(inChat, "fixer allow -Local").Warnings[0], "merged without asking you")
	assert.Equal(t, core.EditApplied, r.edit(atMachine, "fixer land push").Status)
}

func TestAnEditIsRefusedWithItsCauseAndChangesNothing(t *testing.T) {
	r := newRig(t, editedJobs)
	original := r.file()
	t.Setenv("SOME_TOKEN", "/")
	for line, cause := range map[string]string{
		"fixer schedule dayly 3":                                 `schedule: "dayly 3" is not a schedule`,
		"fixer shedule daily 03:00":                              "Did you mean",
		"fixr model x":                                           "fixer",
		"fixer schedule daily 02:00":                             "has that already",
		"fixer dir /no/such/folder":                              "/no/such/folder is not a folder",
		"fixer allow bash(ls)":                                   "did you mean Bash",
		"fixer allow -WebSearch":                                 "does not have WebSearch",
		"fixer allow [&a Edit, *a]":                              "cannot have an alias",
		"team prompt Go.":                                        "steps.plan.prompt",
		"team steps.3.prompt Go.":                                `no step "3"`,
		"telegram token 123:abc":                                 "Secrets, owners and the agents' programs",
		"telegram owners 1":                                      "Secrets, owners and the agents' programs",
		"agents.loose command sh":                                "Secrets, owners and the agents' programs",
		"fixer command sh":                                       "Secrets, owners and the agents' programs",
		"fixer dir ${SOME_TOKEN}":                                "from a variable or a file",
		"team steps [{prompt_file: x}]":                          "from a variable or a file",
		"fixer prompt See [secret].":                             "has a secret",
		"fixer prompt Open https://example.org/very-secret-path": "has a secret",
		"fixer prompt " + strings.Repeat("x", 40_000):            "at most 32 KB",
	} {
		_, err := r.tryEdit(inChat, line)
		require.Error(t, err, line)
		assert.Contains(t, r.service.Printer().Error(err), cause)
	}
	assert.Equal(t, original, r.file())
	assert.Empty(t, must(r, api.ListEdits, api.Listing{}))
}

func TestAnEditKeepsWhatWasSavedByHand(t *testing.T) {
	r := newRig(t, editedJobs)
	moved, widened := r.edit(inChat, "fixer schedule daily 03:00"), r.edit(inChat, "fixer allow +Bash(make:*)")
	assert.Equal(t, " fixer:\n-  schedule: daily 02:00  # at night\n+  schedule: daily 03:00  # at night\n"+
		"   prompt: Fix.\n", moved.Diff)
	r.saveByHand("max_cost: 5", "max_cost: 4", true)
	assert.Contains(t, refusal(r, api.ConfirmEdit, widened.ID.String()), "fixer has changed since")
	must(r, api.UndoEdit, moved.ID.String())
	assert.Contains(t, r.file(),
		"daily 02:00  # at night\n    prompt: Fix.\n    max_cost: 4\n    allow: [Local, Edit]\n")
	assert.Contains(t, refusal(r, api.UndoEdit, moved.ID.String()), "Undone by")

	moved = r.edit(inChat, "fixer schedule daily 03:00")
	r.saveByHand("03:00", "04:00", true)
	assert.Contains(t, refusal(r, api.UndoEdit, moved.ID.String()), "fixer has changed since")

	r.saveByHand("max_cost", "max_cots", false)
	assert.Contains(t, refusal(r, api.EditJob, api.JobKey{Job: "fixer", Key: "model", Value: "x"}), "config.yaml:11")
	assert.Contains(t, r.file(), "max_cots")
}

func TestARemovedJobComesBackAsItWasAndItsSecretIsNeverStored(t *testing.T) {
	r := newRig(t, editedJobs)
	original := r.file()
	edit, err := api.RemoveJob.Call(t.Context(), r.service, inChat, "PING")
	require.NoError(t, err)
	assert.Equal(t, "-ping:\n-  run: curl [secret]\n", edit.Diff)
	must(r, api.ConfirmEdit, edit.ID.String())
	assert.Equal(t, []string{"fixer", "pusher", "team"}, r.service.Live.Current().JobNames())
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		stored, _ := tx.Edits().Get(edit.ID)
		assert.Contains(t, stored.Before, "curl")
		assert.NotContains(t, stored.Before, "very-secret")
	})
	must(r, api.UndoEdit, "")
	assert.Equal(t, original, r.file())
}

func TestAPromptTakesThePlaceOfAPromptFileAfterATap(t *testing.T) {
	r := newRig(t, editedJobs)
	file := filepath.Join(t.TempDir(), "prompt.md")
	require.NoError(t, os.WriteFile(file, []byte("From a file.\n"), 0o600))
	r.saveByHand("prompt: Fix.", "prompt_file: "+file, true)
	edit := r.edit(inChat, "fixer prompt +And more.")
	assert.Equal(t, []string{"prompt", "prompt_file"}, edit.Keys)
	must(r, api.ConfirmEdit, edit.ID.String())
	assert.Equal(t, "From a file.\nAnd more.", must(r, api.ShowJob, "fixer").Steps[0].Prompt)
	assert.FileExists(t, file)
}

func TestTheAssistantOnlyProposes(t *testing.T) {
	r := newRig(t, editedJobs)
	original := r.file()
	added, err := api.AddJob.Call(t.Context(), r.service, assistant, api.NewJob{Dir: t.TempDir()})
	require.NoError(t, err)
	assert.Equal(t, "reviewer", added.Job)
	for i := range 9 {
		assert.Contains(t, r.edit(assistant, fmt.Sprint("fixer model m", i)).State, "Your assistant proposes this.")
	}
	_, err = r.tryEdit(assistant, "fixer model one-more")
	assert.Contains(t, r.service.Printer().Error(err), "10 proposals wait")
	for _, op := range []api.Op[string, api.Edit]{api.ConfirmEdit, api.UndoEdit, api.RemoveJob} {
		_, err = op.Call(t.Context(), r.service, assistant, added.ID.String())
		require.ErrorIs(t, err, core.Say("control.not_for_assistant"))
	}
	assert.Equal(t, original, r.file())

	storagetest.Write(t, r.store, func(tx *core.Tx) {
		stored, _ := tx.Edits().Get(added.ID)
		stored.At = stored.At.Add(-25 * time.Hour)
		tx.Edits().Put(stored)
	})
	assert.Contains(t, refusal(r, api.ConfirmEdit, added.ID.String()), "Nobody confirmed it within a day.")
}

func TestAJobIsShownInPlainWordsWithItsLastNights(t *testing.T) {
	r := newRig(t, editedJobs)
	first := r.addRun(core.Run{Job: "fixer", Status: core.RunFailed, Cost: core.Cost{Dollars: 1}})
	r.addRun(core.Run{Job: "fixer", Squad: first, Parent: first, Status: core.RunDone, Cost: core.Cost{Dollars: 2}})
	last := r.addRun(core.Run{Job: "fixer", Squad: first, Status: core.RunDone, Cost: core.Cost{Dollars: 4}})
	job := must(r, api.ShowJob, "Fixer")
	assert.Equal(t, []string{
		"Without asking, it may do anything that stays inside its sandbox; edit files.",
		"It may never fetch any web page.", "It reads freely, and asks you before anything else.",
	}, job.Steps[0].Rules)
	assert.Contains(t, job.Landing, "each change waits for your button")
	require.Len(t, job.Nights, 1)
	assert.Equal(t, last, job.Nights[0].Run.ID)
	assert.InDelta(t, 7, float64(job.Nights[0].Cost), 0)
	assert.Equal(t, []string{"curl [secret]"}, must(r, api.ShowJob, "ping").Steps[0].Commands)
	assert.Equal(t, "curl [secret]", must(r, api.GetJobKey, api.JobKey{Job: "ping", Key: "run"}).Value)
}

func TestAChatCannotNameAFileForAnotherMachineToRead(t *testing.T) {
	r := newRig(t, "jobs: {far: {host: elsewhere}}")
	_, err := r.tryEdit(inChat, "far prompt_file secrets.env")
	require.ErrorIs(t, err, core.Say("edit.no_secrets"))
}

func TestTheRefusalOfAMissingFolderShowsNoSecret(t *testing.T) {
	t.Setenv("SOME_TOKEN", "dummy-token-value")
	r := newRig(t, strings.Replace(editedJobs, "very-secret-path", "${SOME_TOKEN}", 1))
	_, err := r.tryEdit(atMachine, "fixer dir /no/${SOME_TOKEN}")
	require.ErrorContains(t, err, "/no/[secret]")
}
