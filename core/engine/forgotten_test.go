package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
)

func (r *rig) converse(job string) *liveRun {
	r.t.Helper()
	_, err := r.Ask(inChat, job, "Tidy up.")
	require.NoError(r.t, err)
	return r.started(job)
}

// obeyStop requires that the run was told to stop, and ends it.
func (l *liveRun) obeyStop() {
	l.rig.t.Helper()
	require.True(l.rig.t, l.wasToldToStop())
	l.end(core.Ending{Status: stopped})
}

func TestAForgottenCardExpiresWhenScheduledWorkNeedsItsPlace(t *testing.T) {
	for name, test := range map[string]struct{ config, needs string }{
		"its own job": {"jobs: {fixer: {schedule: daily 20:00, prompt: Fix.}}", "fixer"},
		"a job on its lock": {
			"jobs: {fixer: {prompt: Fix., lock: repo}, docs: {schedule: daily 20:00, run: [x], lock: repo}}", "docs",
		},
		"a job after its job": {
			"jobs: {fixer: {schedule: daily 09:00, prompt: Fix.}, " +
				"docs: {schedule: daily 20:00, run: [x], after: fixer}}",
			"docs",
		},
		"a job that needs its share of the budget": {
			"budget: {per_day: 5}\n" +
				"jobs: {fixer: {prompt: Fix., max_cost: 5}, docs: {schedule: daily 20:00, prompt: D.}}",
			"docs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, noProse+test.config, func(t *testing.T, r *rig) {
				talk := r.converse("fixer")
				card := talk.ask("make")
				r.waitUntil("19:59")
				require.Empty(t, talk.outcomes())

				r.waitUntil("20:00")
				assert.Equal(t, []core.Outcome{core.Expired}, talk.outcomes())
				assert.Equal(t, test.needs, r.request(card.ID).NeededBy)
				assert.Equal(t, card.ID, talk.ask("make again").ID, "it can open no other request")
				assert.Empty(t, r.starts(), "not while its processes are there")
				talk.obeyStop()
				assert.Equal(t, "stop.displaced", talk.stored().Reason.ID)
				assert.Len(t, r.posted(core.ResultNotice), 1)

				r.started(test.needs).done("")
				_, err := r.AllowAndContinue(owner, card.ID)
				require.NoError(t, err)
				assert.Equal(t, "make", r.started("fixer").AllowedOnce[0].Command)
			})
		})
	}
}

func TestEveryKindOfForgottenRequestGivesWay(t *testing.T) {
	for name, leave := range map[string]func(*rig) (leader *liveRun, request core.Request){
		"a question": func(r *rig) (*liveRun, core.Request) {
			talk := r.converse("fixer")
			return talk, talk.askFor(core.RequestCall{Action: core.Action{Questions: []core.Question{{}}}})
		},
		"a child's request": func(r *rig) (*liveRun, core.Request) {
			talk := r.converse("fixer")
			return talk, talk.child(core.ChildCall{}).ask("make")
		},
		"a request after a reply": func(r *rig) (*liveRun, core.Request) {
			first := r.begin("fixer")
			first.done("")
			_, err := r.Reply(inChat, first.id, "Why?")
			require.NoError(r.t, err)
			talk := r.started("fixer")
			return talk, talk.ask("make")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, nightly, func(t *testing.T, r *rig) {
				talk, request := leave(r)
				r.waitUntil("20:00")
				assert.Equal(t, core.Expired, r.request(request.ID).Outcome)
				talk.obeyStop()
				if request.Run != talk.id {
					(&liveRun{rig: r, id: request.Run}).obeyStop()
				}
				assert.Equal(t, core.BySchedule, r.started("fixer").stored().Cause)
			})
		})
	}
}

func TestAForgottenCardKeepsNoFollowerAndNoResidentFromItsWork(t *testing.T) {
	withEngine(t, noProse+`
jobs:
  first: {schedule: daily 20:00, run: [x]}
  second: {after: first, prompt: Go on.}
  desk: {mailbox: true}`, func(t *testing.T, r *rig) {
		second, desk := r.converse("second"), r.converse("desk")
		second.ask("make")
		desk.ask("make")
		r.waitUntil("20:00")
		first := r.started("first")
		assert.Empty(t, second.outcomes(), "its place is not needed yet")
		first.done("")
		second.obeyStop()
		r.started("second")

		_, err := r.SendMail(owner, core.Mail{From: "tester", To: "desk", Text: "Hello."})
		require.NoError(t, err)
		desk.obeyStop()
		assert.Len(t, r.started("desk").Brief.Mail, 1)
	})
}

func TestAnOwnerWhoIsThereHasTimeToAnswer(t *testing.T) {
	const almost = admission.ForgottenAfter - time.Second
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		talk := r.converse("fixer")
		r.waitUntil("20:00")
		assert.Equal(t, statuses(running, queued), r.statuses("fixer"), "the slot waits for the conversation")
		for range 2 {
			card := talk.ask("make")
			r.wait(almost)
			_, err := r.Answer(owner, card.ID, core.Answer{Outcome: core.Allowed})
			require.NoError(t, err)
			r.wait(time.Second)
		}

		withdrawn := talk.ask("make")
		r.wait(almost)
		talk.update(core.Update{Withdrawn: withdrawn.Call})
		talk.ask("make again")
		require.False(t, talk.wasToldToStop())
		r.wait(time.Second)
		talk.obeyStop()
		r.started("fixer")
	})
}

func TestACardWaitsForAsLongAsNoJobCouldUseItsPlace(t *testing.T) {
	withEngine(t, noProse+`
jobs:
  fixer: {schedule: daily 20:00, prompt: Fix., lock: repo}
  docs: {prompt: Write., lock: repo}
  other: {schedule: daily 20:00, run: [x]}`, func(t *testing.T, r *rig) {
		talk := r.converse("fixer")
		talk.ask("make")
		require.NoError(t, r.Pause(owner, "fixer"))
		_, err := r.Ask(inChat, "docs", "And you?")
		require.NoError(t, err)
		r.waitUntil("22:00")
		r.started("other")
		assert.Empty(t, talk.outcomes())
	})
}
