package engine_test

import (
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// revisionAt is a change of one commit.
func revisionAt(head string) *core.Revision {
	return &core.Revision{
		Repository: "/app", Branch: "main", Remote: "origin", Base: "base", Head: head, CommitCount: 1, FileCount: 1,
		Commits: []core.Commit{{Hash: head, Subject: "Fix the total"}}, Files: []core.ChangedFile{{Path: "total.go"}},
	}
}

func (l *liveRun) leave(status core.RunStatus, revision *core.Revision) {
	l.end(core.Ending{Status: status, Revision: revision, Summary: "I fixed the total."})
}

// action is an order about a change, as its runner has it.
type action struct {
	core.ChangeOrder
	rig *rig
	run core.RunID
}

func (r *rig) actions() (actions []action) {
	for _, order := range r.take(func(order core.Order) bool { return order.Change != nil }) {
		actions = append(actions, action{*order.Change, r, order.Run})
	}
	return actions
}

// ordered requires that exactly one action, of the given kind, was ordered since the last look.
func (r *rig) ordered(kind core.ChangeAction) action {
	r.t.Helper()
	actions := r.actions()
	require.Len(r.t, actions, 1)
	require.Equal(r.t, kind, actions[0].Action)
	return actions[0]
}

func (a action) finish(result core.ChangeResult) {
	a.rig.t.Helper()
	result.Change, result.Number = a.Change, a.Number
	require.NoError(a.rig.t, a.rig.HandleUpdateFrom("", 0, core.Update{Run: a.run, Change: &result}))
	synctest.Wait()
}

func (a action) succeed() {
	result := core.ChangeResult{}
	if command := a.Job.Copy.Verify; command != "" {
		result.Verification = &core.Verification{Command: command, Passed: true}
	}
	a.finish(result)
}

func (a action) failVerify() {
	a.finish(core.ChangeResult{
		Failure: core.FailedVerify, Reason: core.Say("stop.store"),
		Verification: &core.Verification{Command: a.Job.Copy.Verify, Output: "--- FAIL: TestTotal"},
	})
}

func (r *rig) change(id core.ChangeID) core.Change {
	synctest.Wait()
	return storagetest.Read(r.t, r.store, func(tx *core.Tx) core.Change {
		found, _ := tx.Changes().Get(id)
		return found
	})
}

func (r *rig) act(id core.ChangeID, what core.ChangeAction, tip, note string) error {
	return r.Transact(func(tx *txn.Tx) error {
		_, err := change.Act(tx, inChat, id, what, tip, note)
		return err
	})
}
