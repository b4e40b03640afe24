package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// runners routes orders, and knows which runs have processes on this machine even when the store
// cannot be written. It implements txn.Runners.
type runners struct {
	obey    func(core.Order)
	workers txn.Runners

	mu    sync.Mutex
	local map[core.RunID]struct{}
	// ended is closed, and replaced, whenever a run ends.
	ended chan struct{}
}

func newRunners(obey func(core.Order), workers txn.Runners) *runners {
	return &runners{obey: obey, workers: workers, local: map[core.RunID]struct{}{}, ended: make(chan struct{})}
}

func (r *runners) Send(tx *core.Tx, host string, order core.Order) {
	if host != "" {
		if r.workers != nil {
			r.workers.Send(tx, host, order)
		}
		return
	}
	tx.OnCommit(func() {
		if order.Start != nil {
			r.mu.Lock()
			r.local[order.Run] = struct{}{}
			r.mu.Unlock()
		}
		r.obey(order)
	})
}

func (r *runners) Present(host string) bool { return r.workers != nil && r.workers.Present(host) }

// live lists the runs of this machine. The channel is closed when the next run, anywhere, ends.
func (r *runners) live() ([]core.RunID, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.local)), r.ended
}

func (r *runners) noteEnded(run core.RunID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.local, run)
	close(r.ended)
	r.ended = make(chan struct{})
}
