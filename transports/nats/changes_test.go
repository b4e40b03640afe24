package nats

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// startLanding has an agent end with a change, and returns the order to merge that.
func (r *rig) startLanding(w *testWorker) core.Order {
	apitest.Call(r.T, &api.Service{Engine: r.engine, Live: r.live}, api.StartJob, "fixer")
	run := next(r.T, w.orders).Run
	w.writeLog(r.T, run, "the run\n")
	update := done(run, "Mended.")
	update.End.Revision = &core.Revision{Repository: "/app", Branch: "main", Base: "a1", Head: "b2", CommitCount: 1}
	w.HandleUpdate(update)
	order := next(r.T, w.orders)
	require.NotNil(r, order.Change)
	require.Equal(r, core.ActionMerge, order.Change.Action)
	return order
}

func (w *testWorker) writeLog(t *testing.T, run core.RunID, text string) {
	cfg := w.Live.Current()
	require.NoError(t, os.MkdirAll(cfg.LogDir(), 0o700))
	require.NoError(t, os.WriteFile(cfg.LogFile(run), []byte(text), 0o600))
}

func (w *testWorker) answer(order core.Order, failure core.Phrase) {
	result := core.ChangeResult{Change: order.Change.Change, Number: order.Change.Number, Reason: failure}
	if !failure.IsZero() {
		result.Failure = core.FailedOther
	}
	w.HandleUpdate(core.Update{Run: order.Run, Change: &result})
}

func (w *testWorker) heartbeat(t *testing.T) {
	c, _ := w.currentLink()
	_, err := w.sendHeartbeat(t.Context(), c.conn, nil)
	require.NoError(t, err)
}

func (r *rig) settled(order core.Order) core.Change {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	r.eventually(func() bool { return r.run(order.Run).Status.HasEnded() })
	settled, err := r.engine.AwaitChange(ctx, order.Change.Change)
	require.NoError(r, err)
	return settled
}

// requireNoMoreOrders sends one more, which must be the next that the worker's runner gets.
func (r *rig) requireNoMoreOrders(w *testWorker) {
	last := core.Order{Run: 999, ToolResult: &core.ToolResult{Text: "last"}}
	storagetest.Write(r.T, r.store, func(tx *core.Tx) { r.fleet.Send(tx, "office", last) })
	require.Equal(r, last, next(r.T, w.orders))
}

func TestARunThatWaitsForItsLandingIsNotLost(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	order := r.startLanding(w)
	assert.Equal(t, filepath.Join(r.dir, "app"), order.Change.Job.Dir)
	r.eventually(w.busy.Load)
	r.eventually(func() bool { return storagetest.Read(t, w.Store, w.outbox.isEmpty) })
	w.heartbeat(t)
	require.True(t, r.run(order.Run).Status.IsLive())

	w.writeLog(t, order.Run, "verify\n")
	w.answer(order, core.Phrase{})
	assert.Equal(t, core.ChangeMerged, r.settled(order).Status)
	assert.Equal(t, core.RunDone, r.run(order.Run).Status)
	assert.Empty(t, r.run(order.Run).Troubles)
	r.eventually(func() bool { return !w.busy.Load() })

	// A message may be handled twice.
	require.NoError(t, r.fleet.receiveLog("office", logChange{Run: order.Run, Appends: true, Data: []byte("verify\n")}))
	log, err := os.ReadFile(r.live.Current().LogFile(order.Run))
	require.NoError(t, err)
	assert.Equal(t, "the run\nverify\n", string(log))
	assert.NoFileExists(t, w.Live.Current().LogFile(order.Run))
}

func TestAWorkerThatWasKilledGetsItsActionAgain(t *testing.T) {
	r, store := newRig(t), storagetest.Open(t)
	first := r.worker("office", store)
	order := r.startLanding(first)
	r.requireNoMoreOrders(first)
	first.stop()

	second := r.worker("office", store)
	again := next(t, second.orders)
	assert.Equal(t, order, again)
	require.NoError(t, r.engine.ResendChangeOrders("office"))
	r.requireNoMoreOrders(second)
	second.answer(again, core.Phrase{})
	assert.Equal(t, core.ChangeMerged, r.settled(order).Status)
}

func TestAnActionThatWasAnsweredIsNotDoneAgain(t *testing.T) {
	r, store := newRig(t), storagetest.Open(t)
	first := r.worker("office", store)
	order := r.startLanding(first)
	first.stop()
	first.answer(order, core.Say("nats.lease_over"))

	second := r.worker("office", store)
	assert.Equal(t, "nats.lease_over", r.settled(order).Reason.ID)
	r.requireNoMoreOrders(second)
}

func TestTheLeaseReachesAnAction(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	order := r.startLanding(w)
	w.heartbeatMu.Lock()
	defer w.heartbeatMu.Unlock()
	w.runs.renew(time.Now())
	assert.Equal(t, core.Order{Run: order.Run, Interrupt: new(core.Say("nats.lease_over"))}, next(t, w.orders))
}

func TestAStopReachesAnActionWhoseOrderHasWaited(t *testing.T) {
	r, store := newRig(t), storagetest.Open(t)
	first := r.worker("office", store)
	order := r.startLanding(first)
	first.answer(order, core.Phrase{})
	r.settled(order)
	first.stop()

	require.NoError(t, r.engine.Transact(func(tx *txn.Tx) error {
		_, err := change.Act(tx, core.Actor{Via: core.ViaCommandLine}, order.Change.Change, core.ActionUndo, "", "")
		return err
	}))
	_, err := r.engine.StopAll(core.Actor{})
	require.NoError(t, err)

	second := r.worker("office", store)
	stop := core.Order{Run: order.Run, Stop: new(core.Say("stop.all"))}
	assert.Equal(t, stop, next(t, second.orders), "the heartbeat's answer comes before the order is obeyed")
	for order = next(t, second.orders); order.Change == nil; order = next(t, second.orders) {
		assert.Equal(t, stop, order)
	}
	assert.Equal(t, core.ActionUndo, order.Change.Action)
	assert.Equal(t, stop, next(t, second.orders))
}

// sizedDiffs gives a diff with as many bytes as the revision has added lines, and refuses an empty one.
type sizedDiffs struct{}

func (sizedDiffs) ReadDiff(_ context.Context, _ string, revision core.Revision) (core.Diff, error) {
	if revision.Added == 0 {
		return core.Diff{}, core.Say("runner.worker_folder").With("Dir", revision.Repository)
	}
	patch := bytes.Repeat([]byte("+\xff\x00\n"), revision.Added/4)
	return core.Diff{Files: []core.FileDiff{{Path: "a b", Patch: patch}}, LeftOut: 2}, nil
}

func TestAWorkerMasksItsSecretsInADiff(t *testing.T) {
	r := newRig(t)
	withSecret := r.config("office", "")
	withSecret.Secrets = []string{"+\xff"}
	r.worker("office", storagetest.Open(t)).Live.Replace(withSecret)
	diff, err := r.fleet.ReadDiff(t.Context(), "office", core.Revision{Added: 4})
	require.NoError(t, err)
	assert.Equal(t, config.Masked+"\x00\n", string(diff.Files[0].Patch))
}

func TestADiffOfAnySizeComesFromAWorker(t *testing.T) {
	r := newRig(t)
	r.worker("office", storagetest.Open(t))
	for _, size := range []int{4, 3 << 20} {
		wanted, _ := sizedDiffs{}.ReadDiff(t.Context(), "", core.Revision{Added: size})
		diff, err := r.fleet.ReadDiff(t.Context(), "office", core.Revision{Added: size})
		require.NoError(t, err)
		assert.True(t, assert.ObjectsAreEqual(wanted, diff), "%d bytes", size)
	}
	_, err := r.fleet.ReadDiff(t.Context(), "office", core.Revision{Repository: "/other"})
	assert.Equal(t, core.Say("runner.worker_folder").With("Dir", "/other"), err)
	_, err = r.fleet.ReadDiff(t.Context(), "barn", core.Revision{Added: 4})
	assert.Equal(t, core.Say("nats.no_diff").With("Host", "barn"), err)
}
