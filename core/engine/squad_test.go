package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
)

func TestATeamHandsOffAndGoesOnFromItsStepAfterACrash(t *testing.T) {
	withEngine(t, team, func(t *testing.T, r *rig) {
		plan := r.begin("team")
		plan.use(core.ToolCall{Notes: &core.NoteParts{Details: "start with the parser"}})
		r.crash()
		plan.done("Three steps.")
		require.True(t, r.runs("team")[1].IsBetweenSteps())

		r.boot()
		build := r.started("team")
		assert.Equal(t, []string{"Build.", "haiku"}, []string{build.Prompt, build.Model})
		assert.Equal(t, "Edit", build.Rules.Allow[0].Text)
		assert.Equal(t, "Three steps.\n\nDetails: start with the parser", build.Brief.HandOff)
	})
}

func answerChild(request core.Request, outcome core.Outcome) core.ToolCall {
	return core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: request.ID, Outcome: outcome}}
}

func TestARequestPassesThroughTheParentsToTheOwnerWithinOneDeadline(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		root := r.begin("fixer")
		middle := root.child(core.ChildCall{})
		leaf := middle.child(core.ChildCall{Allow: []string{}})
		require.Len(t, leaf.Ancestors, 2)
		require.Nil(t, middle.call(core.ToolCall{WaitChildren: &core.WaitCall{}}))

		request := leaf.ask("make")
		assert.Contains(t, middle.result().Text, string(request.ID))
		assert.True(t, root.call(answerChild(request, core.Denied)).Failed)
		assert.True(t, middle.call(answerChild(request, core.Allowed)).Failed)
		middle.use(core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: request.ID}})

		r.wait(2*time.Minute - time.Second)
		require.Empty(t, r.posted(core.RequestNotice))
		r.wait(time.Second)
		require.Len(t, r.posted(core.RequestNotice), 1)
		r.wait(28 * time.Minute)
		assert.Equal(t, []core.Outcome{core.Expired}, leaf.outcomes())
	})
}

func TestAParentAllowsWhatItCouldDoItselfButNothingSerious(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		parent := r.begin("fixer")
		child := parent.child(core.ChildCall{})
		answer := func(request core.Request) *core.ToolResult {
			return parent.call(answerChild(request, core.Allowed))
		}
		assert.True(t, answer(child.askFor(core.RequestCall{Serious: true, AncestorsMay: []bool{true}})).Failed)

		request := child.askFor(core.RequestCall{AncestorsMay: []bool{true}})
		require.False(t, answer(request).Failed)
		want := core.RequestResult{Call: request.Call, Outcome: core.Allowed, ByParent: true}
		assert.Equal(t, []core.RequestResult{want}, child.answers())
		assert.Equal(t, parent.id, r.request(request.ID).By.Run)
	})
}

func TestAParentReadsItsChildrenAndUsesNoCapacityMeanwhile(t *testing.T) {
	withEngine(t, byHand+"max_parallel: 1", func(t *testing.T, r *rig) {
		parent := r.begin("fixer")
		parent.use(core.ToolCall{StartChild: &core.ChildCall{Prompt: "Count."}})
		require.Empty(t, r.starts())
		require.Nil(t, parent.call(core.ToolCall{WaitChildren: &core.WaitCall{}}))
		r.started("fixer").done("There are 42.")
		assert.Contains(t, parent.result().Text, "There are 42.")
	})
}

func TestSquadsAreLimitedAndEndFromTheTop(t *testing.T) {
	const settings = "max_parallel: 20\nagents: {loose: {type: acp, command: x, policy: observed}}"
	withEngine(t, byHand+settings, func(t *testing.T, r *rig) {
		refused := func(parent *liveRun, call core.ChildCall) bool {
			call.Prompt = "Help."
			return parent.call(core.ToolCall{StartChild: &call}).Failed
		}
		root := r.begin("fixer")
		assert.True(t, refused(root, core.ChildCall{Agent: "shell"}))
		assert.True(t, refused(root, core.ChildCall{Agent: "loose"}))
		deepest := root
		for range squad.MaxDepth {
			deepest = deepest.child(core.ChildCall{})
		}
		assert.True(t, refused(deepest, core.ChildCall{}))
		for range squad.MaxWidth - 1 {
			root.child(core.ChildCall{})
		}
		assert.True(t, refused(root, core.ChildCall{}))

		root.done("")
		assert.True(t, deepest.wasToldToStop())
	})
}

func TestATeamKeepsItsLockBetweenSteps(t *testing.T) {
	withEngine(t, team+"    lock: repo\n  other: {lock: repo, dir: ., prompt: X.}", func(t *testing.T, r *rig) {
		plan := r.begin("team")
		_, err := r.RunJob(owner, "other")
		require.NoError(t, err)
		plan.done("")
		r.started("team").done("")
		r.started("other")
	})
}

func TestFollowUpsAreLimitedAndCanBeCancelled(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		again := core.ToolCall{FollowUp: &core.FollowUpCall{In: time.Hour, Prompt: "Look again."}}
		run := r.begin("fixer")
		assert.True(t, run.child(core.ChildCall{}).call(again).Failed)
		r.restartAfter(0)
		run = r.started("fixer")
		for range squad.MaxChain {
			run.use(again)
			run.done("")
			r.wait(time.Hour)
			run = r.started("fixer")
			assert.Equal(t, "Look again.", run.Prompt)
		}
		assert.True(t, run.call(again).Failed)
		run.done("")

		run = r.begin("fixer")
		run.use(again)
		run.done("")
		_, err := r.Stop(owner, run.id+1)
		require.NoError(t, err)
		r.wait(2 * time.Hour)
		assert.Empty(t, r.starts())
	})
}

func TestASquadKeepsItsLockThroughACrashAndAUsageLimit(t *testing.T) {
	withEngine(t, team+"    lock: repo\n  other: {lock: repo, dir: ., run: [x]}", func(t *testing.T, r *rig) {
		r.begin("team")
		_, err := r.RunJob(owner, "other")
		require.NoError(t, err)
		r.restartAfter(0)
		r.started("team").end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(time.Hour)})
		require.Empty(t, r.starts())

		require.NoError(t, r.Pause(owner, "team"))
		r.started("other")
	})
}

func TestAResumedRunStillHasItsChildrenAndItsNotes(t *testing.T) {
	withEngine(t, team, func(t *testing.T, r *rig) {
		plan := r.begin("team")
		plan.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "Parser first."}})
		finished := plan.child(core.ChildCall{})
		finished.done("There are 42.")
		plan.child(core.ChildCall{})
		r.restartAfter(0)

		plan = r.started("team")
		waitForFinished := core.ToolCall{WaitChildren: &core.WaitCall{Runs: []core.RunID{finished.id}}}
		assert.Contains(t, plan.use(waitForFinished), "There are 42.")
		assert.Contains(t, plan.use(core.ToolCall{WaitChildren: &core.WaitCall{}}), "interrupted")
		plan.done("")
		build := r.started("team")
		assert.Equal(t, "In brief: Parser first.", build.Brief.HandOff)
		assert.Nil(t, build.Brief.Previous, "the hand-off is not repeated")
	})
}

func TestAParentDoesNotWaitForDaysOnAChildsLimit(t *testing.T) {
	withEngine(t, noProse+"jobs: {fixer: {catch_up: true, dir: ., prompt: X.}}", func(t *testing.T, r *rig) {
		parent := r.begin("fixer")
		parent.child(core.ChildCall{}).end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(72 * time.Hour)})
		assert.Contains(t, parent.use(core.ToolCall{WaitChildren: &core.WaitCall{}}), "limited")
	})
}

func TestASquadThatCannotGoOnIsAFailure(t *testing.T) {
	for name, cutShort := range map[string]func(*rig, *liveRun){
		"a step is skipped":       func(_ *rig, plan *liveRun) { plan.doneFor(2) },
		"a resumption is skipped": func(r *rig, _ *liveRun) { r.restartAfter(9 * time.Hour) },
	} {
		withEngine(t, team+"    max_cost: 2", func(t *testing.T, r *rig) {
			r.waitUntil("20:00")
			cutShort(r, r.started("team"))
			require.Equal(t, skipped, r.statuses("team")[1], name)
			assert.Len(t, r.posted(core.ResultNotice), 1, name)
			tasks, err := r.Tasks()
			require.NoError(t, err)
			assert.Len(t, tasks, 1, name)
			report, err := r.ReportNow(owner)
			require.NoError(t, err)
			assert.Equal(t, core.FailedSection, report.Facts[0].Section, name)
		})
	}
}

func TestAPromptThatAnAgentWroteIsMarked(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		asked := r.converse("fixer")
		assert.False(t, asked.PromptIsAgents)
		assert.True(t, asked.child(core.ChildCall{}).PromptIsAgents)
	})
}
