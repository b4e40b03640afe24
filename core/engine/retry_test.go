package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// requireStartAfter lets some time pass, and requires that a job's next run starts at its end and no sooner.
func (r *rig) requireStartAfter(job string, delay time.Duration) *liveRun {
	r.t.Helper()
	r.wait(delay - time.Second)
	require.Empty(r.t, r.starts())
	r.wait(time.Second)
	return r.started(job)
}

func TestARunThatHadNotBegunIsTriedAnewAfterItsProviderFails(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		run := r.begin("a")
		for _, minutes := range []time.Duration{1, 5, 15, 30, 30} {
			run.fail(core.FailedProvider)
			run = r.requireStartAfter("a", minutes*time.Minute)
			assert.Empty(t, run.Session)
		}
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestARunThatHasActedResumesItsConversationAfterItsProviderFails(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").end(core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true})
		run := r.requireStartAfter("a", time.Minute)
		assert.Equal(t, "talk-1", run.Session)

		run.fail(core.FailedProvider)
		r.restartAfter(0)
		run = r.requireStartAfter("a", 5*time.Minute)
		assert.Equal(t, "talk-1", run.Session, "also after a try that did nothing")

		run.end(core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true})
		r.requireStartAfter("a", time.Minute).done("")
		assert.Equal(t, statuses(failed, failed, failed, done), r.statuses("a"))
	})
}

func TestARunThatHasActedAndHasNoConversationIsNotRepeated(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").update(core.Update{End: &core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true}})
		assert.Equal(t, statuses(failed), r.statuses("a"))
		assert.Len(t, r.posted(core.ResultNotice), 1)
	})
}

func TestTriesEndWithTheWindowAndTheOwnerCanThenContinue(t *testing.T) {
	const job = noProse + `jobs: {fixer: {schedule: "daily 20:00", window: 10m, dir: ., prompt: Fix.}}`
	withEngine(t, job, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		r.started("fixer").end(core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true})
		r.requireStartAfter("fixer", time.Minute).fail(core.FailedProvider)
		last := r.requireStartAfter("fixer", 5*time.Minute)
		last.fail(core.FailedProvider)
		assert.Equal(t, statuses(failed, failed, failed), r.statuses("fixer"))
		assert.Len(t, r.posted(core.ResultNotice), 1)

		_, err := r.Continue(inChat, last.id)
		require.NoError(t, err)
		assert.Equal(t, "talk-1", r.started("fixer").Session)
	})
}

func TestRunBringsAWaitingTryForward(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").end(core.Ending{Status: failed, Failure: core.FailedProvider, Acted: true})
		_, err := r.RunJob(inChat, "a")
		require.NoError(t, err)
		r.started("a").done("")
		assert.Equal(t, statuses(failed, done), r.statuses("a"))
		assert.Len(t, r.posted(core.ResultNotice), 1, "the chat that asked gets the result")
	})
}

const retriedJobs = noProse + `
jobs:
  sync: {retry: 2, if: online, run: [fetch, build, upload]}
  fixer: {retry: 2, dir: ., prompt: Fix.}
`

func TestRetryGoesOnAtTheCommandThatFailed(t *testing.T) {
	withEngine(t, retriedJobs, func(t *testing.T, r *rig) {
		failAfter := func(commands int) core.Ending {
			return core.Ending{
				Status: failed, Failure: core.FailedOther, Acted: true, RanCommands: true, CommandsDone: commands,
				PassedCondition: true,
			}
		}
		first := failAfter(1)
		r.begin("sync").update(core.Update{End: &first})
		run := r.requireStartAfter("sync", 30*time.Second)
		assert.Equal(t, []core.ShellCommand{{Line: "build"}, {Line: "upload"}}, run.Commands)
		assert.Empty(t, run.If)
		assert.Empty(t, r.posted(core.ResultNotice))

		run.end(failAfter(1))
		run = r.requireStartAfter("sync", time.Minute)
		assert.Equal(t, []core.ShellCommand{{Line: "upload"}}, run.Commands)

		run.end(failAfter(0))
		assert.Equal(t, statuses(failed, failed, failed), r.statuses("sync"))
		assert.Len(t, r.posted(core.ResultNotice), 1)
	})
}

func TestRetryRunsTheConditionUntilItHasPassed(t *testing.T) {
	withEngine(t, retriedJobs, func(t *testing.T, r *rig) {
		r.begin("sync").fail(core.FailedOther)
		r.requireStartAfter("sync", 30*time.Second).fail(core.FailedOther)
		run := r.requireStartAfter("sync", time.Minute)
		assert.Equal(t, "online", run.If)
		assert.Len(t, run.Commands, 3)
	})
}

func TestRetryLeavesWhatAnotherTryCannotMend(t *testing.T) {
	for _, ending := range []core.Ending{
		{Failure: core.FailedLogin}, {Failure: core.FailedCredit}, {Failure: core.FailedBudget},
		{Failure: core.FailedOther, Breach: true},
	} {
		withEngine(t, retriedJobs, func(t *testing.T, r *rig) {
			ending.Status = failed
			r.begin("fixer").end(ending)
			assert.Equal(t, statuses(failed), r.statuses("fixer"), ending.Failure)
		})
	}
}

func TestAConversationThatCannotGoOnIsReplacedOnceAndKeepsItsMail(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").done("")
		r.mail("ping", "two")
		r.started("ping").fail(core.FailedConversation)

		renewed := r.started("ping")
		assert.Empty(t, renewed.Session)
		assert.Equal(t, []string{"two"}, textsOf(renewed.Brief.Mail))
		renewed.done("")
		r.mail("ping", "three")
		run := r.started("ping")
		assert.Equal(t, "talk-3", run.Session)
		assert.Equal(t, []string{"three"}, textsOf(run.Brief.Mail))
	})
}

func TestTheOwnerResetsAResidentsConversationEvenDuringATurn(t *testing.T) {
	withEngine(t, residents+"  plain: {dir: ., prompt: Fix.}", func(t *testing.T, r *rig) {
		reset := func(job string) error { _, err := call(r, owner, api.ResetConversation, job); return err }
		turn := func(text string) *liveRun { r.mail("ping", text); return r.started("ping") }
		turn("one").done("")
		require.NoError(t, reset("ping"))
		second := turn("two")
		assert.Empty(t, second.Session)

		require.NoError(t, reset("ping"))
		second.done("")
		third := turn("three")
		assert.Empty(t, third.Session)
		third.done("")
		assert.Equal(t, "talk-3", turn("four").Session)
		assert.ErrorIs(t, reset("plain"), core.Say("error.not_resident"))
	})
}

func TestOnlyTheMessageThatNoConversationCanHoldLeavesTheQueueUnread(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		require.NoError(t, r.Pause(owner, "ping"))
		r.mail("ping", "huge", "small")
		require.NoError(t, r.Resume(owner, "ping"))
		for _, want := range [][]string{{"huge", "small"}, {"huge", "small"}, {"huge"}, {"huge"}} {
			run := r.started("ping")
			require.Equal(t, want, textsOf(run.Brief.Mail))
			require.Empty(t, r.alerts())
			run.fail(core.FailedConversation)
		}
		assert.Equal(t, []string{"alert.mail_refused"}, r.alerts())
		assert.Equal(t, []string{"small"}, textsOf(r.started("ping").Brief.Mail))
	})
}

func TestANewConversationIsToldWhatEveryRunBeforeItDid(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").end(core.Ending{Status: limited, Acted: true, Done: []string{"gh pr comment"}})
		r.requireStartAfter("a", 30*time.Minute)
		r.restartAfter(0)
		r.started("a").fail(core.FailedConversation)

		renewed := r.started("a")
		require.Len(t, renewed.Brief.Handover.Done, 2)
		assert.Contains(t, renewed.Brief.Handover.Done[0], "not listed", "the crash left no list")
		assert.Equal(t, "gh pr comment", renewed.Brief.Handover.Done[1])

		renewed.update(core.Update{End: &core.Ending{Status: failed, Failure: core.FailedProvider}})
		assert.Len(t, r.requireStartAfter("a", time.Minute).Brief.Handover.Done, 2)
	})
}

func TestMailThatWasActedOnIsNotGivenAgainAfterARefusal(t *testing.T) {
	withEngine(t, residents, func(t *testing.T, r *rig) {
		require.NoError(t, r.Pause(owner, "ping"))
		r.mail("ping", "one", "two")
		require.NoError(t, r.Resume(owner, "ping"))
		r.started("ping").fail(core.FailedConversation)
		r.started("ping").end(core.Ending{Status: limited, Acted: true, Done: []string{"gh pr comment"}})
		r.requireStartAfter("ping", 30*time.Minute).fail(core.FailedConversation)
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
	})
}
