package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const (
	byHand = noProse + "jobs: {fixer: {dir: ., prompt: Fix.}}\n"
	quiet  = `quiet_hours: {from: "18:00", to: "07:00"}`
)

var allow, deny = core.Answer{Outcome: core.Allowed}, core.Answer{Outcome: core.Denied, Note: "not tonight"}

func TestTheFirstAnswerWins(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.ask("make")
		assert.Equal(t, core.RunWaiting, run.stored().Status)

		_, err := r.Answer(owner, request.ID, deny)
		require.NoError(t, err)
		newer := run.ask("make deploy")
		settled, err := r.Answer(inChat, request.ID, allow)

		require.ErrorIs(t, err, api.ErrSettled)
		assert.Equal(t, core.Denied, settled.Outcome)
		want := core.RequestResult{Call: request.Call, Outcome: core.Denied, Note: "not tonight"}
		assert.Equal(t, []core.RequestResult{want}, run.answers())
		assert.True(t, r.request(newer.ID).IsOpen())
	})
}

func TestSilenceRefusesAtTheDeadlineSeriousOrNot(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.ask("make")
		run.askFor(core.RequestCall{Serious: true})
		r.wait(30*time.Minute - time.Second)
		require.Empty(t, run.answers())
		r.wait(time.Second)
		assert.Equal(t, []core.Outcome{core.Expired, core.Expired}, run.outcomes())
		assert.Equal(t, running, run.stored().Status)
	})
}

func TestATimeoutOfZeroRefusesAtOnceWithNoCard(t *testing.T) {
	withEngine(t, byHand+"approval_timeout: 0", func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.ask("make")
		assert.Equal(t, []core.Outcome{core.Expired}, run.outcomes())
		assert.Empty(t, r.posted(core.RequestNotice))
	})
}

func TestTheNightIsNotSpentWaitingForCardsThatNobodySees(t *testing.T) {
	withEngine(t, byHand+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		first := run.ask("make")
		r.wait(30 * time.Minute)
		assert.True(t, r.request(first.ID).Held)

		assert.Equal(t, core.Expired, run.ask("make again").Outcome)
		assert.True(t, run.answers()[1].Unattended)
		assert.True(t, run.askFor(core.RequestCall{Serious: true}).IsOpen(), "a serious card is not held")
		r.waitUntil("06:45")
		assert.True(t, run.ask("make at dawn").IsOpen(), "this one will be seen in time")
	})
}

func TestQuietHoursHoldOnlyOrdinaryCards(t *testing.T) {
	withEngine(t, byHand+quiet, func(t *testing.T, r *rig) {
		launch, err := r.RunJob(owner, "fixer")
		require.NoError(t, err)
		assert.Equal(t, 7, launch.HeldUntil.Hour())
		run := r.started("fixer")
		run.ask("make")
		run.askFor(core.RequestCall{Serious: true})
		run.done("")

		_, err = r.RunJob(inChat, "fixer")
		require.NoError(t, err)
		run = r.started("fixer")
		run.ask("make")
		run.done("")

		_, err = r.Ask(inChat, "fixer", "Why?")
		require.NoError(t, err)
		attended := r.started("fixer").ask("make")
		assert.Zero(t, attended.Deadline)

		var urgencies []core.Urgency
		for _, card := range r.posted(core.RequestNotice) {
			urgencies = append(urgencies, card.Urgency)
		}
		assert.Equal(t, []core.Urgency{core.Ordinary, core.Urgent, core.Awaited, core.Urgent}, urgencies)
	})
}

func TestAlwaysSavesAGrantButNeverForASeriousRequest(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run, always := r.begin("fixer"), core.Answer{Outcome: core.AllowedAlways}
		serious := run.askFor(core.RequestCall{Serious: true, Grant: &core.GrantScope{Exact: "sudo ls"}})
		_, err := r.Answer(owner, serious.ID, always)
		require.ErrorIs(t, err, core.Say("error.no_always"))

		_, err = r.Answer(owner, run.ask("make").ID, always)
		require.NoError(t, err)
		assert.Len(t, r.take(func(order core.Order) bool { return order.Grants != nil }), 1)
		run.done("")

		grants := r.begin("fixer").Grants
		require.Len(t, grants, 1)
		assert.Equal(t, "make", grants[0].Scope.Exact)
		_, err = call(r, owner, api.RevokeGrant, number(grants[0].ID))
		require.NoError(t, err)
		assert.Empty(t, *r.take(func(order core.Order) bool { return order.Grants != nil })[0].Grants)
	})
}

func TestQuestionsAreAnsweredOneByOneAndADoubleTapAnswersOnlyOne(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		questions := []core.Question{{Text: "A?"}, {Text: "B?"}}
		request := run.askFor(core.RequestCall{Action: core.Action{Questions: questions}})
		answer := func(answer core.Answer) error {
			_, err := r.Answer(owner, request.ID, answer)
			return err
		}
		require.Error(t, answer(allow))
		require.NoError(t, answer(core.Answer{Outcome: core.Answered, Note: "red"}))
		require.ErrorIs(t, answer(core.Answer{Outcome: core.Answered, Note: "red"}), api.ErrSettled)
		require.NoError(t, answer(core.Answer{Outcome: core.Answered, Note: "blue", Question: 1}))
		assert.Equal(t, []string{"red", "blue"}, run.answers()[0].Choices)
	})
}

func TestAllowAndContinueResumesWithThatOneAction(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.ask("make")
		r.wait(time.Hour)
		run.done("")
		r.waitUntil("09:00")

		_, err := r.AllowAndContinue(inChat, request.ID)
		require.NoError(t, err)
		resumed := r.started("fixer")
		assert.Equal(t, "talk-1", resumed.Session)
		assert.Equal(t, "make", resumed.AllowedOnce[0].Command)
		assert.Equal(t, []string{"make"}, resumed.Brief.Handover.Allowed)
		_, err = r.AllowAndContinue(inChat, request.ID)
		require.Error(t, err)

		r.restartAfter(0)
		assert.Nil(t, r.started("fixer").AllowedOnce, "it may already have been used")
	})
}

func TestAllowAndContinueNeverRepeatsAShellCommand(t *testing.T) {
	const jobs = `jobs: {ship: {dir: ., run: [build, ask: deploy, test, ask: deploy, announce]}}`
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		deploy := core.RequestCall{Action: core.Action{Tool: core.ToolBash, Command: "deploy", Listed: core.ListedAsk}}
		run := r.begin("ship")
		_, err := r.Answer(owner, run.askFor(deploy).ID, allow)
		require.NoError(t, err)
		second := run.askFor(deploy)
		r.wait(time.Hour)
		run.fail(core.FailedOther)

		_, err = r.AllowAndContinue(inChat, second.ID)
		require.NoError(t, err)
		remaining := []core.ShellCommand{{Line: "deploy", Ask: true}, {Line: "announce"}}
		assert.Equal(t, remaining, r.started("ship").Commands)
	})
}
