package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

func fixer(keys string) string { return noProse + "jobs: {fixer: {prompt: Fix., " + keys + "}}" }

func TestARunStaysLiveUntilItsChangeHasLanded(t *testing.T) {
	for land, want := range map[string]core.ChangeStatus{
		"merge": core.ChangeMerged, "push": core.ChangePushed, "pr": core.ChangeProposed,
	} {
		withEngine(t, fixer("notify: always, land: "+land), func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(done, revisionAt("one"))
			landing := r.ordered(core.ChangeAction(land))
			assert.False(t, landing.ByOwner)
			assert.Equal(t, "Fix the total", landing.Title)
			assert.Equal(t, statuses(running), r.statuses("fixer"))
			assert.Empty(t, r.posted(core.ResultNotice))

			landing.succeed()
			landing.succeed()
			assert.Equal(t, statuses(done), r.statuses("fixer"))
			assert.Equal(t, want, r.change(run.Copy.Change).Status)
			require.Len(t, r.posted(core.ResultNotice), 1)
			assert.Equal(t, run.Copy.Change, r.posted(core.ResultNotice)[0].Change)
			assert.Equal(t, 1, r.countEvents(core.ChangeSettled))
		})
	}
}

func TestASquadThatLeavesNothingHasNoChange(t *testing.T) {
	withEngine(t, fixer("verify: make"), func(t *testing.T, r *rig) {
		for _, left := range []*core.Revision{nil, {Base: "base", Head: "base"}} {
			run := r.begin("fixer")
			run.leave(done, left)
			assert.Empty(t, r.actions())
			assert.Zero(t, r.change(run.Copy.Change))
		}
	})
}

func TestWhatOnlyTheOwnerMayLandWaitsAndSaysWhy(t *testing.T) {
	sensitive, doubtful := revisionAt("one"), revisionAt("one")
	sensitive.Files[0].Sensitive, doubtful.Doubt = core.RunsLater, core.Say("stop.store")
	for _, c := range []struct {
		keys   string
		status core.RunStatus
		left   *core.Revision
		reason string
	}{
		{"allow: [Local]", done, revisionAt("one"), ""},
		{"land: push", failed, revisionAt("one"), "change.unfinished"},
		{"land: push", stopped, revisionAt("one"), "change.unfinished"},
		{"land: push", done, sensitive, "change.sensitive"},
		{"land: push", done, doubtful, "stop.store"},
		{"deny: [Edit]", done, revisionAt("one"), "change.edit_denied"},
	} {
		withEngine(t, fixer(c.keys), func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(c.status, c.left)
			assert.Empty(t, r.actions(), c.reason)
			assert.Equal(t, core.ChangeWaiting, r.change(run.Copy.Change).Status, c.reason)
			assert.Equal(t, c.reason, r.change(run.Copy.Change).Reason.ID)
		})
	}
}

func TestAFailedVerifyGivesTheAgentTwoMoreTurns(t *testing.T) {
	withEngine(t, fixer("verify: make, land: push"), func(t *testing.T, r *rig) {
		first := r.begin("fixer")
		first.leave(done, revisionAt("one"))
		for _, head := range []string{"two", "three"} {
			r.ordered(core.ActionPush).failVerify()
			turn := r.started("fixer")
			assert.Equal(t, first.stored().Session, turn.Session)
			assert.Equal(t, first.Copy.Change, turn.Copy.Change)
			assert.Equal(t, "--- FAIL: TestTotal", turn.Brief.FailedVerify.Output)
			turn.leave(done, revisionAt(head))
		}
		r.ordered(core.ActionPush).failVerify()
		assert.Empty(t, r.starts())
		assert.Equal(t, statuses(failed, failed, failed), r.statuses("fixer"))
		assert.Equal(t, core.ChangeWaiting, r.change(first.Copy.Change).Status)
		assert.Len(t, r.posted(core.ResultNotice), 1)
	})
}

func TestAConflictGoesBackToTheAgentOnce(t *testing.T) {
	withEngine(t, fixer("land: merge"), func(t *testing.T, r *rig) {
		conflict := core.ChangeResult{
			Failure: core.FailedConflict, Reason: core.Say("stop.store"), Conflict: &core.Conflict{Onto: "tip"},
		}
		r.begin("fixer").leave(done, revisionAt("one"))
		r.ordered(core.ActionMerge).finish(conflict)
		turn := r.started("fixer")
		assert.Equal(t, conflict.Conflict, turn.Copy.Conflict)
		turn.leave(done, revisionAt("two"))
		r.ordered(core.ActionMerge).finish(conflict)
		assert.Equal(t, statuses(done, done), r.statuses("fixer"))
		assert.Equal(t, core.ChangeWaiting, r.change(turn.Copy.Change).Status)
		assert.Equal(t, conflict.Reason, r.change(turn.Copy.Change).Reason)
	})
}

const reviewedTeam = noProse + `jobs: {team: {verify: make, land: merge, steps: [
  {name: fix, prompt: Fix.}, {name: review, prompt: Review., deny: [Edit]}, {name: ship, run: [make], sandbox: off}]}}`

func TestATeamLandsAfterItsLastStepAndItsEditorFixesTheChange(t *testing.T) {
	withEngine(t, reviewedTeam, func(t *testing.T, r *rig) {
		fix := r.begin("team")
		child := fix.child(core.ChildCall{})
		assert.Equal(t, fix.Copy.Change, child.Copy.Change)
		child.done("Helped.")
		fix.leave(done, revisionAt("one"))
		r.started("team").leave(done, revisionAt("one"))
		assert.Empty(t, r.actions())
		r.started("team").leave(done, revisionAt("one"))
		landing := r.ordered(core.ActionMerge)
		assert.False(t, landing.Job.Sandbox.Off, "verify runs the agents' code")
		assert.Empty(t, landing.Job.Rules.Deny)

		landing.failVerify()
		turn := r.started("team")
		assert.Equal(t, fix.stored().Session, turn.Session)
		turn.leave(done, revisionAt("two"))
		r.ordered(core.ActionMerge).succeed()
		assert.Empty(t, r.starts())
		assert.Equal(t, core.ChangeMerged, r.change(fix.Copy.Change).Status)
	})
}

func TestATeamGoesOnFromTheStepThatFailed(t *testing.T) {
	withEngine(t, reviewedTeam, func(t *testing.T, r *rig) {
		fix := r.begin("team")
		fix.leave(done, revisionAt("one"))
		review := r.started("team")
		review.leave(failed, revisionAt("one"))
		rerun := func() error {
			return r.Transact(func(tx *txn.Tx) error {
				run, _ := tx.Runs().Get(review.id)
				_, err := squad.Rerun(tx, owner, run)
				return err
			})
		}
		require.NoError(t, r.act(fix.Copy.Change, core.ActionDiscard, "", ""))
		require.ErrorIs(t, rerun(), core.Say("change.cannot_rerun"))
		require.NoError(t, r.act(fix.Copy.Change, core.ActionUndo, "", ""))
		require.NoError(t, rerun())

		again := r.started("team")
		assert.Equal(t, "Review.", again.Prompt)
		assert.Empty(t, again.Session)
		assert.Equal(t, fix.Copy.Change, again.Copy.Change)
		again.leave(done, revisionAt("one"))
		r.started("team").leave(done, revisionAt("one"))
		r.ordered(core.ActionMerge)
	})
}

func TestALandingIsOrderedAgainAfterACrashAndCallsNoModel(t *testing.T) {
	withEngine(t, fixer("land: merge"), func(t *testing.T, r *rig) {
		r.begin("fixer").leave(done, revisionAt("one"))
		before := r.ordered(core.ActionMerge)
		r.restartAfter(time.Minute)
		after := r.ordered(core.ActionMerge)
		assert.Equal(t, before.ChangeOrder, after.ChangeOrder)
		after.succeed()
		assert.Equal(t, statuses(done), r.statuses("fixer"))
		assert.Equal(t, "I fixed the total.", r.runs("fixer")[0].Summary)
	})
}

func TestWhatACrashedRunLeftIsCollectedAndWaits(t *testing.T) {
	withEngine(t, fixer("land: merge"), func(t *testing.T, r *rig) {
		first := r.begin("fixer")
		r.restartAfter(time.Minute)
		late := r.ordered(core.ActionCollect)
		assert.Equal(t, first.Copy.Change, r.started("fixer").Copy.Change)
		r.restartAfter(time.Minute)
		actions := r.actions()
		actions[len(actions)-1].finish(core.ChangeResult{Revision: revisionAt("two")})
		late.finish(core.ChangeResult{Revision: revisionAt("one")})

		left := r.change(first.Copy.Change)
		assert.Equal(t, core.ChangeWaiting, left.Status)
		assert.Equal(t, "two", left.Revision.Head)
		assert.Equal(t, "change.unfinished", left.Reason.ID)
		assert.Empty(t, r.actions())
	})
}

func TestAStopCancelsALandingAlsoAcrossACrash(t *testing.T) {
	withEngine(t, fixer("land: push, verify: make"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(done, revisionAt("one"))
		r.ordered(core.ActionPush)
		_, err := r.StopAll(owner)
		require.NoError(t, err)
		assert.True(t, run.wasToldToStop())
		r.restartAfter(time.Minute)
		assert.True(t, run.wasToldToStop())
		r.ordered(core.ActionPush).failVerify()
		assert.Equal(t, statuses(stopped), r.statuses("fixer"))
		assert.Equal(t, core.ChangeWaiting, r.change(run.Copy.Change).Status)
	})
}

func TestAButtonActsOnTheRevisionThatWasShown(t *testing.T) {
	withEngine(t, fixer("land: merge"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(failed, revisionAt("one"))
		id := run.Copy.Change
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			_, err := squad.BeginRevision(tx, inChat, id, "one", core.RunParams{Prompt: "Add a test."})
			return err
		}))
		revision := r.started("fixer")
		assert.Equal(t, id, revision.Copy.Change)
		require.ErrorIs(t, r.act(id, core.ActionMerge, "one", ""), core.Say("change.in_use"))
		revision.leave(done, revisionAt("two"))
		assert.Empty(t, r.actions(), "a conversation does not land what was left to the owner")

		require.ErrorIs(t, r.act(id, core.ActionMerge, "one", ""), change.ErrRevised)
		require.NoError(t, r.act(id, core.ActionMerge, "two", ""))
		require.ErrorIs(t, r.act(id, core.ActionMerge, "two", ""), core.Say("change.busy"))
		merge := r.ordered(core.ActionMerge)
		assert.True(t, merge.ByOwner)
		told := len(r.posted(core.ResultNotice))
		merge.failVerify()
		assert.Len(t, r.posted(core.ResultNotice), told+1)
		assert.Empty(t, r.starts(), "a button calls no model")
	})
}

func TestTheNextBriefHasWhatWaitsAndWhatTheOwnerRejected(t *testing.T) {
	withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
		var runs []*liveRun
		for range 4 {
			runs = append(runs, r.begin("fixer"))
			runs[len(runs)-1].leave(done, revisionAt("one"))
		}
		for _, run := range runs[:2] {
			require.NoError(t, r.act(run.Copy.Change, core.ActionMerge, "", ""))
			r.ordered(core.ActionMerge).succeed()
		}
		require.NoError(t, r.act(runs[1].Copy.Change, core.ActionUndo, "", "It broke the export."))
		r.ordered(core.ActionUndo).succeed()
		require.NoError(t, r.act(runs[2].Copy.Change, core.ActionDiscard, "", "Not a bug."))

		var listed []string
		next := r.begin("fixer")
		for _, past := range next.Brief.Changes {
			listed = append(listed, string(past.Status)+" "+past.Note)
		}
		assert.Equal(t, []string{"waiting ", "discarded Not a bug.", "undone It broke the export."}, listed)
		next.done("Nothing to do.")

		_, err := r.Reply(inChat, runs[0].id, "And the tax?")
		require.NoError(t, err)
		reply := r.started("fixer")
		assert.Equal(t, core.ChangeID(reply.id), reply.Copy.Change)
		assert.Equal(t, core.ChangeMerged, reply.Brief.Earlier.Status)
	})
}

func TestAChangeToLandOrVerifyInTheConfigReachesASquadAtWork(t *testing.T) {
	withEngine(t, fixer("land: push"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		r.reload(fixer("land: merge, verify: make"))
		run.leave(done, revisionAt("one"))
		assert.Equal(t, "make", r.ordered(core.ActionVerify).Job.Copy.Verify)
	})
}

func TestAWaitingChangeAndItsRunNeverExpire(t *testing.T) {
	withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
		waiting := r.begin("fixer")
		waiting.leave(done, revisionAt("one"))
		discarded := r.begin("fixer")
		discarded.leave(done, revisionAt("two"))
		require.NoError(t, r.act(discarded.Copy.Change, core.ActionDiscard, "", ""))
		r.wait(24 * time.Hour)

		require.NoError(t, r.ExpireChanges(r.clock.Now()))
		require.NoError(t, retention.ExpireRecords(r.store, r.clock.Now()))
		assert.Equal(t, discarded.Copy.Change, r.ordered(core.ActionForget).Change)
		require.Len(t, r.runs("fixer"), 1)
		require.NoError(t, r.act(waiting.Copy.Change, core.ActionMerge, "", ""))
	})
}
