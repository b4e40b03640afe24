package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const judgedJob = noProse + `
jobs:
  fixer:
    dir: .
    prompt: Update the packages.
    judge: {may_allow: ["Bash(npm:*)"], guidance: Never a new major version., max_cost: 0.10}
`

const allowing = `{"decision": "allow", "reason": "The job needs it."}`

// askJudged asks for a command that the judge's may_allow covers.
func (l *liveRun) askJudged(command string) core.Request {
	return l.askFor(core.RequestCall{
		Action: core.Action{Tool: core.ToolBash, Command: command}, ForJudge: true,
		Grant: &core.GrantScope{Tool: core.ToolBash, Exact: command},
	})
}

func TestTheJudgeAllowsARequestThatNobodyWouldSee(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.update(core.Update{Progress: &core.Progress{Activity: "Trust me."}})
		request := run.askJudged("npm update")
		judging := r.started("")
		assert.True(t, judging.Bare)
		assert.Equal(t, "haiku", judging.Model)
		for _, part := range []string{"Update the packages.", "Never a new major version.", "npm update"} {
			assert.Contains(t, judging.Prompt, part)
		}
		assert.NotContains(t, judging.Prompt, "Trust me.")

		judging.end(core.Ending{Status: done, Summary: allowing, Cost: core.Cost{Dollars: 0.001}})
		assert.Equal(t, []core.Outcome{core.Allowed}, run.outcomes())
		assert.Equal(t, "The job needs it.", r.request(request.ID).Judgement.Reason)
		assert.Empty(t, r.posted(core.RequestNotice))
	})
}

func TestAnyFailureOrDoubtOfTheJudgeLeavesTheRequestAsItWas(t *testing.T) {
	ending := func(ending core.Ending) func(*liveRun) { return func(l *liveRun) { l.end(ending) } }
	for name, act := range map[string]func(*liveRun){
		"doubt":        ending(core.Ending{Status: done, Summary: `{"decision": "leave", "reason": "Unsure."}`}),
		"prose":        ending(core.Ending{Status: done, Summary: "Sure. " + allowing}),
		"failure":      ending(core.Ending{Status: failed, Failure: core.FailedProvider, Summary: allowing}),
		"usage limit":  ending(core.Ending{Status: limited}),
		"overspending": ending(core.Ending{Status: done, Summary: allowing, Cost: core.Cost{Dollars: 0.05}}),
		"lateness": func(l *liveRun) {
			l.rig.wait(90 * time.Second)
			require.True(l.rig.t, l.wasToldToStop())
			l.done(allowing)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
				run := r.begin("fixer")
				request := run.askJudged("npm update")
				act(r.started(""))
				assert.Empty(t, run.outcomes())
				assert.Len(t, r.posted(core.RequestNotice), 1)

				r.wait(request.Deadline.Sub(r.clock.Now()))
				assert.Equal(t, []core.Outcome{core.Expired}, run.outcomes())
				assert.Empty(t, r.starts(), "it is asked once")
			})
		})
	}
}

func TestTheJudgeIsNotAskedAboutWhatIsNotItsOwn(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.ask("make")
		run.askFor(core.RequestCall{Action: core.Action{Tool: core.ToolBash}, Serious: true, ForJudge: true})
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
		run.done("")

		r.converse("fixer").askJudged("npm update")
		r.wait(time.Hour)
		assert.Empty(t, r.starts(), "the owner is there")
	})
}

func TestOutsideQuietHoursTheJudgeHasOnlyARequestWhoseCardNeverArrived(t *testing.T) {
	withEngine(t, judgedJob, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.askJudged("npm update")
		r.requireStartAfter("", request.Deadline.Sub(r.clock.Now())).done(allowing)
		assert.Equal(t, []core.Outcome{core.Allowed}, run.outcomes())
	})
}

func TestTheOwnersAnswerWinsOverAJudgeThatIsStillThinking(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.askJudged("npm update")
		judging := r.started("")
		_, err := r.Answer(owner, request.ID, core.Answer{Outcome: core.Denied})
		require.NoError(t, err)
		judging.done(allowing)
		assert.Equal(t, []core.Outcome{core.Denied}, run.outcomes())
	})
}

func TestAJudgeStopsAtItsMaxCost(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		for range 5 {
			run.askJudged("npm update")
			r.started("").end(core.Ending{Status: done, Summary: allowing, Cost: core.Cost{Dollars: 0.019}})
		}
		require.Len(t, run.outcomes(), 5)
		assert.Equal(t, "judge.spent", run.askJudged("npm update").Judgement.Failure.ID)
		assert.Empty(t, r.starts())
		assert.Empty(t, run.outcomes())
	})
}

func TestAJudgeThatHasLeftTheConfigIsNotAsked(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		r.reload(byHand + quiet)
		assert.Equal(t, "judge.removed", run.askJudged("npm update").Judgement.Failure.ID)
		assert.Empty(t, r.starts())
	})
}

func TestNeverReplacesAlwaysAndReachesALiveRun(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		request := r.begin("fixer").askJudged("npm update")
		r.started("").done(allowing)
		for _, forbids := range []bool{false, true} {
			_, err := call(r, owner, api.GrantAction, api.ActionGrant{Request: string(request.ID), Forbids: forbids})
			require.NoError(t, err)
			orders := r.take(func(order core.Order) bool { return order.Grants != nil })
			require.Len(t, orders, 1)
			require.Len(t, *orders[0].Grants, 1)
			assert.Equal(t, forbids, (*orders[0].Grants)[0].Forbids)
		}
	})
}

func TestARuleThatLeavesMayAllowAllowsNothingMore(t *testing.T) {
	withEngine(t, judgedJob+quiet, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.askJudged("npm update")
		judging := r.started("")
		r.reload(strings.Replace(judgedJob, "Bash(npm:*)", "WebSearch", 1) + quiet)
		judging.done(allowing)
		assert.Equal(t, "judge.narrowed", run.askJudged("npm install").Judgement.Failure.ID)
		assert.Empty(t, run.outcomes())
	})
}

func TestAJudgeNeverMovesToAFallback(t *testing.T) {
	const agents = "\nagents: {claude: {type: claude, fallback: codex}}"
	withEngine(t, judgedJob+quiet+agents, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.askJudged("npm update")
		r.started("").meetWeeklyLimit()
		run.askJudged("npm install")
		assert.Empty(t, r.starts())
		assert.Empty(t, run.outcomes())
	})
}
