package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/change/view"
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
	stashed := &core.Revision{Base: "base", Head: "base", OtherRefs: []string{"refs/veglia/1-stash"}}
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
		{"land: push", done, stashed, "change.only_other_refs"},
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
		revision := r.revise(id)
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
		for range 5 {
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
		require.NoError(t, r.act(runs[4].Copy.Change, core.ActionPush, "", ""))
		r.ordered(core.ActionPush).succeed()

		var listed []string
		next := r.begin("fixer")
		for _, past := range next.Brief.Changes {
			listed = append(listed, string(past.Status)+" "+past.Note)
		}
		assert.Equal(t, []string{"waiting ", "pushed ", "discarded Not a bug.", "undone It broke the export."}, listed)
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

func TestAStopThatComesAsTheAgentEndsIsTheReasonToWait(t *testing.T) {
	withEngine(t, fixer("land: push"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		_, err := r.Stop(owner, run.id)
		require.NoError(t, err)
		run.leave(done, revisionAt("one"))
		assert.Empty(t, r.actions())
		assert.Equal(t, "stop.owner", r.change(run.Copy.Change).Reason.ID)
	})
}

// withToken is a config whose one secret is written out in the job.
func withToken(token, keys string) string {
	return "forges: {example.org: {type: gitea, token: " + token + "}}\n" + noProse + "jobs: {fixer: {" + keys + "}}"
}

func TestALandingThatTheConfigNoLongerAllowsIsCancelled(t *testing.T) {
	const token = "dummy-token-0123456789"
	for name, c := range map[string]struct {
		before, after string
		isCancelled   bool
	}{
		"land":         {fixer("land: push"), fixer("land: review"), true},
		"land and dir": {fixer("land: push"), fixer("land: review, dir: .."), true},
		"deny":         {fixer("land: push"), fixer("land: push, deny: [Edit]"), true},
		"another key":  {fixer("land: push"), fixer("land: push, timeout: 1h"), false},
		"a secret": {
			withToken(token, "prompt: Fix., land: push, verify: make "+token), noProse + "jobs: {}", true,
		},
	} {
		withEngine(t, c.before, func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(done, revisionAt("one"))
			r.reload(c.after)
			assert.Equal(t, c.isCancelled, run.wasToldToStop(), name)
			r.restartAfter(time.Minute)
			assert.Equal(t, c.isCancelled, run.wasToldToStop(), name)
		})
	}
}

func TestASecretInVerifyIsNotShownAndCanBeReplacedWhileAChangeWaits(t *testing.T) {
	config := func(token string) string {
		return withToken(token, "land: review, prompt: Use "+token+", verify: make "+token)
	}
	withEngine(t, config("dummy-token-0123456789"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(done, revisionAt("one"))
		check := r.ordered(core.ActionVerify)
		require.NotNil(t, check.Verification)
		assert.NotContains(t, check.Verification.Command, "dummy")
		check.finish(core.ChangeResult{})

		r.reload(config("dummy-token-9876543210"))
		require.NoError(t, r.act(run.Copy.Change, core.ActionMerge, "", ""))
		assert.Equal(t, "make dummy-token-9876543210", r.ordered(core.ActionMerge).Job.Copy.Verify)
	})
}

func (r *rig) revise(id core.ChangeID) *liveRun {
	r.t.Helper()
	require.NoError(r.t, r.Transact(func(tx *txn.Tx) error {
		_, err := squad.BeginRevision(tx, inChat, id, "", core.RunParams{Prompt: "Add a test."})
		return err
	}))
	return r.started(r.change(id).Job)
}

func TestADiscardOnlyClosesAnEarlierPullRequestAndCanBeTakenBack(t *testing.T) {
	for _, failure := range []core.FailureKind{"", core.FailedOther} {
		withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(done, revisionAt("one"))
			id := run.Copy.Change
			require.NoError(t, r.act(id, core.ActionPropose, "", ""))
			r.ordered(core.ActionPropose).finish(core.ChangeResult{Landed: &core.Landed{Proposal: &core.Proposal{}}})
			r.revise(id).leave(done, revisionAt("two"))

			require.NoError(t, r.act(id, core.ActionDiscard, "", ""))
			r.ordered(core.ActionDiscard).finish(core.ChangeResult{Failure: failure})
			assert.Equal(t, core.ChangeDiscarded, r.change(id).Status)
			assert.Equal(t, failure != "", len(r.change(id).Troubles) > 0)
			require.NoError(t, r.act(id, core.ActionUndo, "", ""))
			assert.Equal(t, core.ChangeWaiting, r.change(id).Status)
		})
	}
}

func TestAChangeOnAMachineThatIsGoneCanBeDiscarded(t *testing.T) {
	config := "nats: {url: 'nats://127.0.0.1:4222'}\n" + fixer("land: review, host: [barn, office], dir: /srv")
	for failure, want := range map[core.FailureKind]core.ChangeStatus{
		"": core.ChangeMerged, core.FailedOther: core.ChangeDiscarded,
	} {
		withEngine(t, config, func(t *testing.T, r *rig) {
			fleet := &workers{rig: r}
			r.workers = fleet
			r.restartAfter(0)
			run := r.begin("fixer")
			ended := &core.Ending{Status: done, Revision: revisionAt("one")}
			require.NoError(t, r.HandleUpdateFrom("barn", 1, core.Update{Run: run.id, End: ended}))
			id := run.Copy.Change
			require.NoError(t, r.act(id, core.ActionMerge, "", ""))
			merge := r.ordered(core.ActionMerge)

			fleet.offline.Store("barn", true)
			require.NoError(t, r.act(id, core.ActionDiscard, "", ""))
			assert.Equal(t, core.ChangeDiscarded, r.change(id).Status)
			assert.True(t, run.wasToldToStop())

			late := &core.ChangeResult{Change: id, Number: merge.Number, Failure: failure}
			require.NoError(t, r.HandleUpdateFrom("barn", 2, core.Update{Run: run.id, Change: late}))
			assert.Equal(t, want, r.change(id).Status)
		})
	}
}

func TestAskForChangesIsOfferedOnlyIfAModelCouldEdit(t *testing.T) {
	for config, isOffered := range map[string]bool{
		fixer("land: review"): true, fixer("deny: [Edit]"): false, "jobs: {fixer: {run: [make], land: review}}": false,
	} {
		withEngine(t, config, func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(done, revisionAt("one"))
			assert.Equal(t, isOffered, view.Offers(r.change(run.Copy.Change), core.PressRevise), config)
		})
	}
}

func TestAskForChangesWaitsForTheMachineThatHasTheChange(t *testing.T) {
	config := "nats: {url: 'nats://127.0.0.1:4222'}\n" + fixer("land: review, host: [office, barn], dir: /srv")
	withEngine(t, config, func(t *testing.T, r *rig) {
		fleet := &workers{rig: r}
		r.workers = fleet
		fleet.offline.Store("office", true)
		r.restartAfter(0)
		run := r.begin("fixer")
		ended := &core.Ending{Status: failed, Revision: revisionAt("one")}
		require.NoError(t, r.HandleUpdateFrom("barn", 1, core.Update{Run: run.id, End: ended}))
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			withoutSession, _ := tx.Runs().Get(run.id)
			withoutSession.Session = ""
			tx.SaveRun(withoutSession)
			return nil
		}))
		fleet.offline.Delete("office")
		assert.Equal(t, "barn", r.revise(run.Copy.Change).stored().Host)
	})
}

func TestAskForChangesStaysInTheCopyWhenTheJobHasLeftIt(t *testing.T) {
	for _, keys := range []string{"checkout: shared", "dir: .."} {
		withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
			run := r.begin("fixer")
			run.leave(done, revisionAt("one"))
			r.reload(fixer(keys))
			revision := r.revise(run.Copy.Change)
			require.NotNil(t, revision.Copy, keys)
			assert.Equal(t, run.Copy.Change, revision.Copy.Change)
			assert.Equal(t, run.Dir, revision.Dir)
		})
	}
}

func TestAConversationWithAReviewerLandsNothingAndLeavesTheEditorToAsk(t *testing.T) {
	withEngine(t, reviewedTeam, func(t *testing.T, r *rig) {
		fix := r.begin("team")
		fix.leave(done, revisionAt("one"))
		review := r.started("team")
		review.leave(failed, revisionAt("one"))
		reply := func(left *core.Revision) {
			_, err := r.Reply(inChat, review.id, "Why?")
			require.NoError(t, err)
			r.started("team").leave(done, left)
			r.ordered(core.ActionVerify).succeed()
		}
		reply(revisionAt("one"))
		revision := r.revise(fix.Copy.Change)
		assert.Equal(t, fix.stored().Session, revision.Session)
		revision.leave(done, revisionAt("one"))

		require.NoError(t, r.act(fix.Copy.Change, core.ActionDiscard, "", ""))
		reply(revisionAt("two"))
	})
}

func TestWhatOneStepOfATeamDoesAloneDoesNotLandByItself(t *testing.T) {
	withEngine(t, reviewedTeam, func(t *testing.T, r *rig) {
		fix := r.begin("team")
		fix.leave(done, revisionAt("one"))
		r.started("team").leave(failed, revisionAt("one"))
		require.NoError(t, r.act(fix.Copy.Change, core.ActionDiscard, "", ""))

		_, err := r.Reply(inChat, fix.id, "Try again.")
		require.NoError(t, err)
		alone := r.started("team")
		alone.leave(done, revisionAt("two"))
		r.ordered(core.ActionVerify).succeed()
		left := r.change(alone.Copy.Change)
		assert.Equal(t, core.ChangeWaiting, left.Status)
		assert.Equal(t, core.Say("change.one_step"), left.Reason)
	})
}

func TestARestoreOrdersNoActionOfTheBackupAgain(t *testing.T) {
	withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(done, revisionAt("one"))
		require.NoError(t, r.act(run.Copy.Change, core.ActionPush, "", ""))
		r.ordered(core.ActionPush)
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			tx.Generation().Put(core.Generation{Restored: tx.Now, Untold: []core.Phrase{core.Say("stop.store")}})
			return nil
		}))
		require.NoError(t, r.FinishRestore())
		r.restartAfter(0)
		assert.Empty(t, r.actions())
		assert.Equal(t, "change.restored", r.change(run.Copy.Change).Reason.ID)
	})
}

func TestAChangeThatIsTakenBackAfterVerifyIsKeptUntilItsRefsExpire(t *testing.T) {
	withEngine(t, fixer("verify: make"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(done, revisionAt("one"))
		r.ordered(core.ActionMerge).failVerify()
		r.started("fixer").leave(done, &core.Revision{Base: "base", Head: "base"})
		assert.Equal(t, core.ChangeDiscarded, r.change(run.Copy.Change).Status)
	})
}

func TestNewerChangesDoNotPushOneThatWaitsOutOfTheBrief(t *testing.T) {
	withEngine(t, fixer("land: review"), func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.leave(done, revisionAt("one"))
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			for id := range core.ChangeID(120) {
				tx.Changes().Put(core.Change{
					ID: 1000 + id, Job: "fixer", Status: core.ChangeProposed, Revision: *revisionAt("one"),
				})
			}
			return nil
		}))
		assert.Equal(t, run.Copy.Change, r.begin("fixer").Brief.Changes[0].ID)
	})
}
