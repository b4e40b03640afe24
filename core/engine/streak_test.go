package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// failWith runs the job backup, has it fail with some output, and reports whether the result was sent.
func (r *rig) failWith(output string) bool {
	before := len(r.posted(core.ResultNotice))
	r.begin("backup").end(core.Ending{Status: failed, Reason: core.Say("runner.failure_other"), Summary: output})
	return len(r.posted(core.ResultNotice)) > before
}

const backupJob = noProse + "jobs: {backup: {run: [backup]}}"

func TestEachCauseInAStreakIsSentOnceAndSoIsTheRecovery(t *testing.T) {
	withEngine(t, backupJob, func(t *testing.T, r *rig) {
		assert.True(t, r.failWith("no space left after 12 files"))
		assert.False(t, r.failWith("no space left after 1 file"))
		assert.True(t, r.failWith("permission denied"))
		r.restartAfter(0)
		assert.False(t, r.failWith("no space left after 3 files"))

		recovery := r.begin("backup")
		recovery.done("")
		r.begin("backup").done("")
		results := r.posted(core.ResultNotice)
		assert.Len(t, results, 3)
		assert.Equal(t, recovery.id, results[len(results)-1].Run)
		assert.Equal(t, 4, recovery.stored().EndsStreak)

		assert.True(t, r.failWith("permission denied"), "a new streak")
	})
}

func TestAJobThatNeverNotifiesSendsNoRecovery(t *testing.T) {
	withEngine(t, noProse+"jobs: {backup: {run: [backup], notify: never}}", func(t *testing.T, r *rig) {
		r.failWith("permission denied")
		r.begin("backup").done("")
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestAJobThatFailsInEverNewWordsIsSentOnceANight(t *testing.T) {
	withEngine(t, backupJob, func(t *testing.T, r *rig) {
		for i := range 20 {
			assert.Equal(t, i < 8, r.failWith(fmt.Sprintf("cannot read %sz", strings.Repeat("w", i+1))), i)
		}
		r.restartAfter(12 * time.Hour)
		assert.True(t, r.failWith("permission denied"))
	})
}

func TestAPaidJobThatKeepsFailingIsPausedWithOneNotice(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		failTimes := func(job string, count int, kind core.FailureKind) {
			for range count {
				r.begin(job).fail(kind)
			}
		}
		failTimes("c", 6, core.FailedOther)
		failTimes("a", 4, core.FailedOther)
		r.begin("a").done("")
		failTimes("a", 4, core.FailedOther)
		failTimes("a", 2, core.FailedLogin)
		require.Equal(t, []string{"alert.profile_login"}, r.alerts(), "only a paid job's own failures in a row count")

		failTimes("a", 1, core.FailedOther)
		alerts := r.posted(core.AlertNotice)
		require.Len(t, alerts, 2)
		assert.Equal(t, []core.Press{{Verb: core.PressResume, Target: "a"}}, alerts[1].Presses)
		_, err := r.RunJob(owner, "a")
		require.ErrorIs(t, err, core.Say("error.job_paused"))

		require.NoError(t, r.Resume(owner, "a"))
		failTimes("a", 4, core.FailedOther)
		assert.Len(t, r.alerts(), 2, "the count begins again")
	})
}
