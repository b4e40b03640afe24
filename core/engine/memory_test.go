package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

var oneDecision = core.ToolCall{Notes: &core.NoteParts{ToDecide: []string{"Drop the old form?"}}}

func TestAFollowUpLeavesNewCommitsAndClosedTasksForTheJobsOwnRun(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.use(oneDecision)
		run.use(core.ToolCall{FollowUp: &core.FollowUpCall{In: time.Hour, Prompt: "Look at CI."}})
		run.end(core.Ending{Status: done, Git: &core.GitFacts{Head: "reviewed"}})
		r.wait(time.Minute)
		_, err := r.Decide(owner, 1, core.Yes, "")
		require.NoError(t, err)
		r.wait(time.Hour)
		r.started("fixer").end(core.Ending{Status: done, Git: &core.GitFacts{Head: "later"}})

		brief := r.begin("fixer").Brief
		require.Len(t, brief.Tasks, 1)
		assert.Equal(t, core.Yes, brief.Tasks[0].Choice)
		assert.Equal(t, "reviewed", brief.LastCommit)
	})
}

func TestAResumedRunThatRepeatsItsNotesReopensNoDecision(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.begin("fixer").use(oneDecision)
		_, err := r.Decide(owner, 1, core.No, "")
		require.NoError(t, err)
		r.restartAfter(0)
		r.started("fixer").use(oneDecision)

		tasks, err := r.Tasks()
		require.NoError(t, err)
		assert.Empty(t, tasks)
	})
}

func TestAnUnknownOutcomeIsToldHoweverLateTheRunIsContinued(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.update(core.Update{Progress: &core.Progress{Session: "talk"}})
		_, err := r.Answer(owner, run.ask("make deploy").ID, core.Answer{Outcome: core.Allowed})
		require.NoError(t, err)
		r.restartAfter(9 * time.Hour)
		require.Equal(t, statuses(interrupted, skipped), r.statuses("fixer"))

		_, err = r.Continue(owner, run.id)
		require.NoError(t, err)
		assert.Equal(t, []string{"make deploy"}, r.started("fixer").Brief.Handover.Unknown)
	})
}

func TestALateApprovalLastsUntilItMayHaveBeenUsed(t *testing.T) {
	withEngine(t, byHand+"approval_timeout: 0", func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		request := run.ask("make deploy")
		run.done("")
		_, err := r.AllowAndContinue(owner, request.ID)
		require.NoError(t, err)

		r.started("fixer").fail(core.FailedProvider)
		r.wait(time.Minute)
		run = r.started("fixer")
		require.NotNil(t, run.AllowedOnce)
		assert.Equal(t, "talk-1", run.Session)

		r.restartAfter(0)
		run = r.started("fixer")
		assert.Nil(t, run.AllowedOnce)
		assert.Empty(t, run.Brief.Handover.Allowed)
	})
}

func TestHistoryFindsAJobAsItWasTyped(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.use(oneDecision)
		found := run.use(core.ToolCall{History: &core.HistoryCall{Query: "FORM old", Job: "Fixer"}})
		assert.Contains(t, found, "Drop the old form?")
		assert.True(t, run.call(core.ToolCall{History: &core.HistoryCall{Query: "form", Job: "fixr"}}).Failed)
	})
}
