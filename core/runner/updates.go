package runner

import (
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// updates is the queue of one run's or action's updates to the engine. It masks secrets, keeps the order, and delivers
// nothing after End or a result. Sending never blocks, so a slow engine does not hold the agent up.
type updates struct {
	run     core.RunID
	secrets secrets
	wake    core.Waker

	mu     sync.Mutex
	queued []core.Update
	closed bool
}

func newUpdates(run core.RunID, secrets secrets) *updates {
	return &updates{run: run, secrets: secrets, wake: core.NewWaker()}
}

func (u *updates) send(update core.Update) {
	update.Run = u.run
	update = masked(u.secrets, update)
	u.mu.Lock()
	defer u.mu.Unlock()
	// A progress update replaces one that is still waiting at the end of the queue.
	if last := len(u.queued) - 1; last >= 0 && update.Progress != nil && u.queued[last].Progress != nil {
		u.queued = u.queued[:last]
	}
	u.queued = append(u.queued, update)
	u.wake.Wake()
}

func (u *updates) close() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.closed = true
	u.wake.Wake()
}

// deliver passes each update to handle, and returns after the last.
func (u *updates) deliver(handle func(core.Update)) {
	for range u.wake {
		u.mu.Lock()
		batch, closed := u.queued, u.closed
		u.queued = nil
		u.mu.Unlock()
		for _, update := range batch {
			handle(update)
			if update.End != nil || update.Change != nil {
				return
			}
		}
		if closed {
			return
		}
	}
}
