package api_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestAJobAsTyped(t *testing.T) {
	r := newRig(t, jobs)
	r.addRun(core.Run{Job: "removed", Status: core.RunDone})
	for typed, want := range map[string]string{"Fixer": "fixer", "removed": "removed", "": "", "ALL": ""} {
		assert.Equal(t, want, must(r, api.FindJob, typed), typed)
	}
	assert.Contains(t, refusal(r, api.FindJob, "fxier"), "Did you mean fixer?")
	assert.Contains(t, refusal(r, api.Pause, "removed"), `There is no job "removed"`)

	assert.Equal(t, "all", must(newRig(t, "jobs: {all: {run: ls}}"), api.Pause, "all").Job)
}

func TestAPauseCanBeLiftedAfterItsJobsNameChangedCase(t *testing.T) {
	r := newRig(t, jobs)
	storagetest.Write(t, r.store, func(tx *core.Tx) { tx.Pause().Put(core.Pause{Jobs: []string{"Fixer", "FIXER"}}) })
	assert.Equal(t, []string{"fixer"}, must(r, api.GetPause, api.None{}).PausedJobs)
	assert.Empty(t, must(r, api.Resume, "fixer").PausedJobs)
}

func TestAJobsNameMeansItsLastRunThatStartedAndNeverAChild(t *testing.T) {
	r := newRig(t, jobs)
	assert.Equal(t, "Nothing has run yet.", refusal(r, api.GetRun, "fixer"))
	missed := r.addRun(core.Run{Job: "fixer", Status: core.RunMissed})
	assert.Equal(t, missed, must(r, api.GetRun, "fixer").ID)

	leader := r.addRun(core.Run{Job: "fixer", Status: core.RunDone, Started: time.Now()})
	child := r.addRun(core.Run{Job: "fixer", Status: core.RunDone, Started: time.Now(), Parent: leader})
	r.addRun(core.Run{Job: "fixer", Status: core.RunQueued})
	r.addRun(core.Run{Cause: core.ByReport, Status: core.RunDone, Started: time.Now()})
	for typed, want := range map[string]core.RunID{"FIXER": leader, "": leader, "#" + child.String(): child} {
		assert.Equal(t, want, must(r, api.GetRun, typed).ID, typed)
	}
	assert.Contains(t, refusal(r, api.GetRun, "99"), "There is no run 99")
}

func TestAJobsNameStopsItsLiveRunThenAQueuedOneThenAFollowUp(t *testing.T) {
	r := newRig(t, jobs)
	followUp := r.addRun(core.Run{
		Job: "fixer", Status: core.RunQueued, Cause: core.ByFollowUp, NotBefore: time.Now().Add(time.Hour),
	})
	assert.Equal(t, "There is nothing to stop.", refusal(r, api.Stop, ""))
	queued := r.addRun(core.Run{Job: "fixer", Status: core.RunQueued})
	live := r.addRun(core.Run{Job: "fixer", Status: core.RunRunning, Started: time.Now()})

	_, err := api.Stop.Call(t.Context(), r.service, apitest.Owner, "")
	which, isAmbiguous := errors.AsType[api.WhichRunError](err)
	require.True(t, isAmbiguous, err)
	assert.Len(t, which.Runs, 2)

	assert.Equal(t, live, must(r, api.Stop, "fixer").Run.ID)
	r.service.Engine.HandleUpdate(core.Update{Run: live, End: &core.Ending{Status: core.RunStopped}})
	assert.Equal(t, queued, must(r, api.Stop, "fixer").Run.ID)
	assert.Equal(t, followUp, must(r, api.Stop, "fixer").Run.ID)
	assert.Equal(t, "There is nothing to stop.", refusal(r, api.Stop, "fixer"))
}

func TestWhomATextIsFor(t *testing.T) {
	r := newRig(t, jobs)
	assert.Equal(t, api.Prompt{To: "fixer", Text: "why?\nSay."}, must(r, api.FindAgent, "Fixer, why?\nSay."))
	assert.Contains(t, refusal(r, api.FindAgent, "why?"), "fixer, writer")
	assert.Contains(t, refusal(r, api.Ask, api.Prompt{To: "backup", Text: "why?"}), "only runs commands")

	one := newRig(t, "jobs: {backup: {run: ls}, fixer: {prompt: Fix.}}")
	assert.Equal(t, api.Prompt{To: "fixer", Text: "why?"}, must(one, api.FindAgent, "why?"))
}

func TestAFileThatCannotGoAlongStartsNothing(t *testing.T) {
	r := newRig(t, jobs)
	large := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(large, nil, 0o600))
	require.NoError(t, os.Truncate(large, api.MaxUploadMegabytes<<20+1))
	for path, want := range map[string]string{large: "is over 20 MB", t.TempDir(): "is not a file"} {
		assert.Contains(t, refusal(r, api.Ask, api.Prompt{To: "fixer", Text: "Look.", Files: []string{path}}), want)
	}
	assert.Empty(t, must(r, api.ListRuns, api.Listing{}))
}

func TestTheWordAllNamesNoRun(t *testing.T) {
	r := newRig(t, jobs)
	only := r.addRun(core.Run{Job: "fixer", Status: core.RunQueued, Session: "talk"})
	assert.Contains(t, refusal(r, api.Stop, "All"), "use stopall")
	assert.Contains(t, refusal(r, api.Reply, api.Prompt{To: "all", Text: "Go on."}), `There is no job "all"`)
	assert.Equal(t, core.RunQueued, must(r, api.GetRun, only.String()).Status)
}

func TestEverySpellingMeansThePresentJob(t *testing.T) {
	r := newRig(t, jobs)
	old := r.addRun(core.Run{Job: "Fixer", Status: core.RunDone})
	assert.Equal(t, old, must(r, api.ListRuns, api.Listing{Job: "FIXER"})[0].ID)
	assert.Equal(t, []string{"fixer"}, must(r, api.Pause, "Fixer").PausedJobs)
	assert.Empty(t, must(r, api.Resume, "Fixer").PausedJobs)
}
