package engine_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// neverAsks has every request expire at once.
const neverAsks = byHand + "approval_timeout: 0\n"

func (l *liveRun) askUnder(command string, rules ...string) core.Request {
	return l.askFor(core.RequestCall{
		Action: core.Action{Tool: core.ToolBash, Command: command},
		Grant:  &core.GrantScope{Tool: core.ToolBash, Exact: command}, Rules: rules,
	})
}

func (l *liveRun) askQuestions(texts ...string) core.Request {
	action := core.Action{Tool: core.ToolQuestion}
	for _, text := range texts {
		action.Questions = append(action.Questions, core.Question{Text: text})
	}
	return l.askFor(core.RequestCall{Action: action})
}

func (r *rig) record(request core.Request) api.Request {
	record, err := call(r, owner, api.GetRequest, string(request.ID))
	require.NoError(r.t, err)
	return record
}

func (r *rig) answerLate(request core.Request, position int, text string) core.Request {
	answered, err := r.Answer(owner, request.ID, core.Answer{Outcome: core.Answered, Note: text, Question: position})
	require.NoError(r.t, err)
	return answered
}

func TestTapsOneAfterAnotherMakeOneResumption(t *testing.T) {
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		first, second, question := run.ask("make a"), run.ask("make b"), run.askQuestions("Which?")
		run.ask("make c")
		run.done("")

		for _, request := range []core.Request{first, second} {
			_, err := r.AllowAndContinue(inChat, request.ID)
			require.NoError(t, err)
			r.wait(9 * time.Second)
			require.Empty(t, r.starts())
		}
		r.answerLate(question, 0, "That one.")
		resumed := r.started("fixer")
		assert.Equal(t, []string{"make a", "make b"}, resumed.Brief.Handover.Allowed)
		assert.Len(t, resumed.AllowedOnce, 2)
		assert.Len(t, resumed.Brief.Answers, 1)
		resumed.done("")
		assert.Equal(t, statuses(done, done), r.statuses("fixer"))
	})
}

func TestRequestsThatAreAllowedWhileTheirRunGoesOnShareOneResumption(t *testing.T) {
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.update(core.Update{Progress: &core.Progress{Session: "talk"}})
		for _, command := range []string{"make a", "make b"} {
			_, err := r.AllowAndContinue(owner, run.ask(command).ID)
			require.NoError(t, err)
		}
		run.done("")
		assert.Len(t, r.started("fixer").AllowedOnce, 2)
		assert.Len(t, r.runs("fixer"), 2)
	})
}

func TestSeveralIDsAreAllowedAllOrNone(t *testing.T) {
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		earlier := run.ask("make")
		run.done("")
		run = r.begin("fixer")
		first, second, question := run.ask("make a").ID, run.ask("make b").ID, run.askQuestions("Which?").ID
		run.done("")

		for other, want := range map[core.RequestID]string{
			earlier.ID: "refusals.other_run", "typo": "error.no_request", question: "refusals.is_question",
		} {
			_, err := r.AllowAndContinue(owner, first+" "+other)
			require.ErrorIs(t, err, core.Say(want))
		}
		require.Len(t, r.runs("fixer"), 2)
		_, err := r.AllowAndContinue(owner, first+" "+second+" "+first)
		require.NoError(t, err)
		assert.Equal(t, []string{"make a", "make b"}, r.started("fixer").Brief.Handover.Allowed)
	})
}

func TestAShellRunGoesOnFromTheEarliestCommandThatIsAllowed(t *testing.T) {
	withEngine(t, noProse+"jobs: {build: {dir: ., run: [clean, fetch, make]}}", func(t *testing.T, r *rig) {
		run := r.begin("build")
		fetch, build := run.askForHost("fetch"), run.askForHost("make")
		run.fail(core.FailedOther)
		_, err := r.AllowAndContinue(owner, fetch.ID+" "+build.ID)
		require.NoError(t, err)
		assert.Equal(t, []core.ShellCommand{{Line: "fetch"}, {Line: "make"}}, r.started("build").Commands)
	})
}

func TestASeriousRequestIsNeverGrantedLate(t *testing.T) {
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		request := r.begin("fixer").askFor(core.RequestCall{
			Serious: true, Grant: &core.GrantScope{Exact: "sudo ls"}, Rules: []string{"Bash(sudo ls:*)"},
		})
		_, err := call(r, owner, api.GrantAction, api.ActionGrant{Request: string(request.ID)})
		require.ErrorIs(t, err, core.Say("error.no_always"))
		_, err = call(r, owner, api.GrantSuggested, api.SuggestedGrant{Request: string(request.ID), Number: "1"})
		require.ErrorIs(t, err, core.Say("refusals.no_such_rule"))
		_, err = r.Answer(owner, request.ID, core.Answer{Outcome: core.AllowedAlways})
		require.ErrorIs(t, err, api.ErrSettled)
	})
}

func TestTheNarrowestRuleThatCoversSeveralIsSuggestedAndGrantedAsShown(t *testing.T) {
	const unit, all = "Bash(npm run test:unit:*)", "Bash(npm run test:*)"
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.askUnder("npm run test:unit", unit, all)
		request := run.askUnder("npm run test:unit", unit, all)
		assert.Nil(t, r.record(request).Suggestion, "the same action twice is not several")
		run.done("")

		run = r.begin("fixer")
		run.askUnder("npm run test:unit a", unit, all)
		shown := r.record(request).Suggestion
		require.NotNil(t, shown)
		run.askUnder("npm run test:live", "Bash(npm run test:live:*)", all)
		assert.Equal(t, shown, r.record(request).Suggestion)
		assert.ElementsMatch(t, []string{"npm run test:unit", "npm run test:unit a"}, shown.Covers)

		wanted := api.SuggestedGrant{Request: string(request.ID), Number: strconv.Itoa(shown.Number)}
		grant, err := call(r, owner, api.GrantSuggested, wanted)
		require.NoError(t, err)
		assert.Equal(t, unit, grant.Rule)
		assert.Nil(t, r.record(request).Suggestion)
		assert.False(t, r.record(request).CanGrant)
	})
}

func TestNoRuleIsSuggestedThatCoversWhatTheOwnerDenied(t *testing.T) {
	const rule = "Bash(npm run db:*)"
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.askUnder("npm run db:check", rule)
		request := run.askUnder("npm run db:seed", rule)
		r.wait(time.Hour)
		require.NotNil(t, r.record(request).Suggestion)
		_, err := r.Answer(owner, run.askUnder("npm run db:drop", rule).ID, deny)
		require.NoError(t, err)
		assert.Nil(t, r.record(request).Suggestion)
	})
}

func TestTheLastLateAnswerResumesTheConversationAndIsToldOnce(t *testing.T) {
	withEngine(t, neverAsks, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.askQuestions("A?", "B?")
		run.done("")
		r.wait(time.Hour)

		r.answerLate(request, 0, "red")
		_, err := r.Answer(owner, request.ID, core.Answer{Outcome: core.Answered, Note: "red"})
		require.ErrorIs(t, err, core.Say("refusals.other_question"))
		require.Empty(t, r.starts())
		answered := r.answerLate(request, 1, "blue")
		resumed := r.started("fixer")
		assert.Equal(t, resumed.id, answered.ContinuedBy)
		assert.Equal(t, "talk-1", resumed.Session)
		require.Len(t, resumed.Brief.Answers, 2)
		assert.Equal(t, "B? blue", resumed.Brief.Answers[1].Question+" "+resumed.Brief.Answers[1].Answer)
		_, err = r.Answer(owner, request.ID, core.Answer{Outcome: core.Answered, Note: "green", Question: 1})
		require.ErrorIs(t, err, api.ErrSettled)

		resumed.done("")
		assert.Empty(t, r.begin("fixer").Brief.Answers)
	})
}

func TestALateAnswerThatResumesNothingReachesTheNextBrief(t *testing.T) {
	for why, obstacle := range map[string]func(*rig){
		"refusals.ran_again":  func(r *rig) { r.begin("fixer").done("") },
		"refusals.job_paused": func(r *rig) { require.NoError(r.t, r.Pause(owner, "fixer")) },
		"":                    func(*rig) {},
	} {
		withEngine(t, neverAsks, func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			request := run.askQuestions("A?")
			run.done("")
			obstacle(r)
			r.wait(time.Hour)

			assert.Equal(t, why, r.answerLate(request, 0, "red").NotResumed.ID)
			switch why {
			case "":
				r.started("fixer").fail(core.FailedOther)
			case "refusals.job_paused":
				require.NoError(t, r.Resume(owner, "fixer"))
			}
			r.wait(time.Hour)
			next := r.begin("fixer")
			require.Len(t, next.Brief.Answers, 1, why)
			next.done("")
			assert.Empty(t, r.begin("fixer").Brief.Answers, why)
		})
	}
}
