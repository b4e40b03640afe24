package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// runners routes orders, and knows which runs have processes on this machine even when the store
// cannot be written. It implements txn.Runners.
type runners struct {
	sendLocal func(core.Order)
	workers   txn.Runners

	mu    sync.Mutex
	local map[core.RunID]struct{}
	// acting has the runs on whose changes this machine is carrying out an action.
	acting map[core.RunID]struct{}
	// ended is closed, and replaced, whenever a run or such an action ends.
	ended chan struct{}
}

func newRunners(sendLocal func(core.Order), workers txn.Runners) *runners {
	return &runners{
		sendLocal: sendLocal, workers: workers,
		local: map[core.RunID]struct{}{}, acting: map[core.RunID]struct{}{}, ended: make(chan struct{}),
	}
}

func (r *runners) Send(tx *core.Tx, host string, order core.Order) {
	if host != "" {
		if r.workers != nil {
			r.workers.Send(tx, host, order)
		}
		return
	}
	tx.OnCommit(func() {
		r.mu.Lock()
		if order.Start != nil {
			r.local[order.Run] = struct{}{}
		} else if order.Change != nil && order.Change.Action.CanBeStopped() {
			r.acting[order.Run] = struct{}{}
		}
		r.mu.Unlock()
		r.sendLocal(order)
	})
}

func (r *runners) Present(host string) bool { return r.workers != nil && r.workers.Present(host) }

// live lists the runs of this machine, and those whose changes it is verifying or landing. The channel is closed when
// the next run or action, anywhere, ends.
func (r *runners) live() ([]core.RunID, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return core.Unique(slices.AppendSeq(slices.Collect(maps.Keys(r.local)), maps.Keys(r.acting))), r.ended
}

func (r *runners) noteEnded(run core.RunID) { r.remove(r.local, run) }

func (r *runners) noteActionEnded(run core.RunID) { r.remove(r.acting, run) }

func (r *runners) remove(from map[core.RunID]struct{}, run core.RunID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(from, run)
	close(r.ended)
	r.ended = make(chan struct{})
}

// ConfirmStart tells a worker whether it may still start a run that it was sent. A run that may not is ended here.
func (e *Engine) ConfirmStart(host string, id core.RunID) (confirmed bool, err error) {
	if err := e.awaitChatsRead(); err != nil {
		return false, err
	}
	err = e.Transact(func(tx *txn.Tx) error {
		e.storeKeptPauses(tx)
		run, _ := tx.Runs().Get(id)
		if run.Host == host && run.Status.IsLive() {
			confirmed = squad.Confirm(tx, run)
			if !confirmed {
				tx.OnCommit(func() { e.runners.noteEnded(id) })
			}
		}
		return nil
	})
	return confirmed && err == nil, err
}

// ShellJobOf names the job of a live run that only runs the commands that the owner wrote. A child does
// not count, since an agent chose what it does.
func (e *Engine) ShellJobOf(id core.RunID) (job string, isShellJob bool) {
	err := e.View(func(tx *txn.Tx) error {
		run, err := tx.Run(id)
		job, isShellJob = run.Job, run.Status.IsLive() && run.Parent == 0 && definition.RunsCommands(tx, run)
		return err
	})
	return job, isShellJob && err == nil
}
