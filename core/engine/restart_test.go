package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestAConversationCutByACrashIsResumedOnce(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.update(core.Update{Progress: &core.Progress{Session: "talk", Cost: core.Cost{Dollars: 2}}})
		known, unknown, open := run.ask("make"), run.ask("make deploy"), run.ask("make more")
		for _, request := range []core.Request{known, unknown} {
			_, err := r.Answer(owner, request.ID, allow)
			require.NoError(t, err)
		}
		run.update(core.Update{Performed: known.Call})

		r.restartAfter(time.Minute)
		resumed := r.started("fixer")
		assert.Equal(t, "talk", resumed.Session)
		assert.Equal(t, &core.Handover{Cause: core.ByRestart, Unknown: []string{"make deploy"}}, resumed.Brief.Handover)
		assert.Equal(t, core.Withdrawn, r.request(open.ID).Outcome)
		assert.Equal(t, core.Cost{Dollars: 2, Estimated: true}, run.stored().Cost)
		assert.True(t, run.stored().EndUnknown, "the time of the restart is not when the run ended")
		assert.Empty(t, r.posted(core.ResultNotice))

		r.restartAfter(time.Minute)
		assert.Equal(t, statuses(interrupted, interrupted), r.statuses("fixer"))
		assert.Len(t, r.posted(core.ResultNotice), 1)
	})
}

func TestAShellJobIsNeverRunASecondTime(t *testing.T) {
	withEngine(t, noProse+`jobs: {ship: {dir: ., run: [deploy]}}`, func(t *testing.T, r *rig) {
		r.begin("ship")
		r.restartAfter(0)
		assert.Equal(t, statuses(interrupted), r.statuses("ship"))
	})
}

func TestPastItsWindowOnlyTheOwnerResumesARun(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		run := r.started("fixer")
		run.update(core.Update{Progress: &core.Progress{Session: "talk"}})
		r.restartAfter(9 * time.Hour)
		require.Equal(t, statuses(interrupted, skipped), r.statuses("fixer"))

		_, err := r.Continue(inChat, run.id)
		require.NoError(t, err)
		assert.Equal(t, "talk", r.started("fixer").Session)
	})
}

func TestAStreakOfFailuresIsOneNoticeAndOneTask(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.begin("fixer").fail(core.FailedOther)
		r.begin("fixer").fail(core.FailedOther)
		require.Len(t, r.posted(core.ResultNotice), 1)
		r.begin("fixer").done("")
		require.Len(t, r.posted(core.ResultNotice), 2, "the recovery")
		r.begin("fixer").fail(core.FailedOther)
		assert.Len(t, r.posted(core.ResultNotice), 3)

		tasks, err := r.Tasks()
		require.NoError(t, err)
		require.Len(t, tasks, 1)
		assert.Equal(t, 3, tasks[0].Count)
	})
}
