package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const twoModels = noProse + `
jobs:
  large: {model: opus, catch_up: true, dir: ., prompt: A.}
  small: {model: haiku, schedule: "daily 20:00", catch_up: true, dir: ., prompt: B.}
`

// meetWeeklyLimit ends a run at a limit of its model that lasts five days.
func (l *liveRun) meetWeeklyLimit() {
	l.end(core.Ending{Status: limited, LimitsModel: true, ResetsAt: weeklyReset})
}

var weeklyReset = time.Date(2027, time.March, 6, 19, 0, 0, 0, time.UTC)

func TestAUsageLimitIsWaitedOutAcrossRestarts(t *testing.T) {
	withEngine(t, twoModels, func(t *testing.T, r *rig) {
		reset := r.clock.Now().Add(3 * time.Hour)
		r.begin("large").end(core.Ending{Status: limited, Failure: core.FailedUsageLimit, ResetsAt: reset})
		r.waitUntil("20:00")
		r.restartAfter(time.Hour)
		require.Empty(t, r.starts())

		r.wait(time.Hour + time.Minute)
		resumed := r.starts()
		require.Len(t, resumed, 2)
		assert.Equal(t, "talk-1", resumed[0].Session)
		assert.Equal(t, []string{"alert.limit"}, r.alerts())
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestALimitThatOutlastsTheWindowWaitsForTheOwner(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		run := r.started("fixer")
		run.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(10 * time.Hour)})
		r.waitUntil("19:00")
		assert.Equal(t, statuses(limited), r.statuses("fixer"))
		assert.True(t, run.stored().CanContinue())
		r.waitUntil("20:00")
		assert.Empty(t, r.started("fixer").Session)
		_, err := r.Continue(inChat, run.id)
		assert.ErrorIs(t, err, core.Say("error.replaced"))
	})
}

func TestAFallbackTakesOverAtOnceAndIsToldWhatWasDone(t *testing.T) {
	const agents = "agents: {claude: {type: claude, fallback: office}, office: {type: claude}}"
	withEngine(t, costedJobs+agents, func(t *testing.T, r *rig) {
		reset := r.clock.Now().Add(time.Hour)
		r.begin("a").end(core.Ending{Status: limited, ResetsAt: reset, Acted: true, Done: []string{"git commit"}})
		moved := r.started("a")
		assert.Equal(t, []string{"office", "", "A."}, []string{moved.Agent, moved.Session, moved.Prompt})
		assert.Equal(t, []string{"git commit"}, moved.Brief.Handover.Done)
		assert.Equal(t, "office", r.begin("b").Agent)
	})
}

func TestALostLoginIsOneNoticeNotOneForEachJob(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").fail(core.FailedLogin)
		r.begin("b").fail(core.FailedLogin)
		assert.Equal(t, []string{"alert.profile_login"}, r.alerts())
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestEachUsageLimitIsToldOnce(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		a, b := r.begin("a"), r.begin("b")
		a.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(2 * time.Hour)})
		b.end(core.Ending{Status: limited})
		r.wait(time.Hour)
		require.Empty(t, r.starts(), "a limit with no end does not shorten one that has")
		require.Len(t, r.alerts(), 1)

		r.wait(time.Hour + time.Minute)
		r.starts()[0].end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(5 * time.Hour)})
		assert.Len(t, r.alerts(), 2)
	})
}

func TestAResetThatIsYearsAwayIsNotBelieved(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").end(core.Ending{Status: limited, ResetsAt: time.Unix(r.clock.Now().UnixMilli(), 0)})
		r.wait(30 * time.Minute)
		assert.Equal(t, statuses(limited, running), r.statuses("a"))
	})
}

func TestAtTheLimitOfOneModelOnlyThatModelWaits(t *testing.T) {
	withEngine(t, twoModels, func(t *testing.T, r *rig) {
		r.begin("large").meetWeeklyLimit()
		r.waitUntil("20:00")
		r.started("small").done("")
		status, err := r.Status()
		require.NoError(t, err)
		require.Len(t, status.Limits, 1)
		assert.Equal(t, "opus", status.Limits[0].Model)
		assert.Equal(t, statuses(limited, queued), r.statuses("large"))
		assert.Equal(t, []string{"alert.limit_of_model"}, r.alerts())
	})
}

func TestALongLimitIsTriedEverySixHoursWithNoFurtherNotice(t *testing.T) {
	withEngine(t, twoModels, func(t *testing.T, r *rig) {
		require.NoError(t, r.Pause(owner, "small"))
		r.begin("large").meetWeeklyLimit()
		r.wait(6*time.Hour - time.Minute)
		require.Empty(t, r.starts())
		r.wait(time.Minute)
		r.started("large").meetWeeklyLimit()
		r.wait(6 * time.Hour)
		r.started("large").done("")

		status, err := r.Status()
		require.NoError(t, err)
		assert.Empty(t, status.Limits)
		assert.Len(t, r.alerts(), 1)
	})
}

func TestTheOwnerCanAlwaysTryAgainAtALimit(t *testing.T) {
	ways := map[string]func(*rig) error{
		"resume":         func(r *rig) error { return r.Resume(owner, "") },
		"resume the job": func(r *rig) error { return r.Resume(owner, "large") },
		"run":            func(r *rig) error { _, err := r.RunJob(owner, "large"); return err },
		"the button":     func(r *rig) error { _, err := call(r, owner, api.LiftLimits, api.None{}); return err },
	}
	for name, tryAgain := range ways {
		t.Run(name, func(t *testing.T) {
			withEngine(t, twoModels, func(t *testing.T, r *rig) {
				r.begin("large").meetWeeklyLimit()
				r.wait(time.Minute)
				require.NoError(t, tryAgain(r))
				again := r.started("large")
				assert.Equal(t, "talk-1", again.Session)

				again.meetWeeklyLimit()
				assert.Len(t, r.alerts(), 2, "the owner hears that the limit still holds")
				assert.Empty(t, r.starts())
			})
		})
	}
}

func TestARunThatTheOwnerAsksForIsTriedAtALimitAndCanEndIt(t *testing.T) {
	withEngine(t, twoModels, func(t *testing.T, r *rig) {
		r.begin("large").end(core.Ending{Status: limited, ResetsAt: weeklyReset})
		r.wait(time.Minute)
		r.begin("small").done("")
		assert.Equal(t, "talk-1", r.started("large").Session)
	})
}

func TestTryAgainResumesARunThatALimitLeftPastItsWindow(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		run := r.begin("a")
		run.child(core.ChildCall{}).done("")
		run.meetWeeklyLimit()
		require.Equal(t, statuses(limited, done), r.statuses("a"))
		_, err := call(r, owner, api.LiftLimits, api.None{})
		require.NoError(t, err)
		assert.Equal(t, "talk-1", r.started("a").Session)
	})
}
