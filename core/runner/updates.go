package runner

import (
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// updates is one run's way out. It masks, keeps the order and lets nothing follow End. A slow
// engine never holds the agent up.
type updates struct {
	run     core.RunID
	secrets secrets
	more    core.Waker

	mu     sync.Mutex
	queued []core.Update
}

func newUpdates(run core.RunID, secrets secrets) *updates {
	return &updates{run: run, secrets: secrets, more: core.NewWaker()}
}

func (u *updates) send(update core.Update) {
	update.Run = u.run
	update = masked(u.secrets, update)
	u.mu.Lock()
	defer u.mu.Unlock()
	if last := len(u.queued) - 1; last >= 0 && update.Progress != nil && u.queued[last].Progress != nil {
		u.queued = u.queued[:last]
	}
	u.queued = append(u.queued, update)
	u.more.Wake()
}

// deliver returns once End has been reported.
func (u *updates) deliver(report func(core.Update)) {
	for range u.more {
		u.mu.Lock()
		batch := u.queued
		u.queued = nil
		u.mu.Unlock()
		for _, update := range batch {
			report(update)
			if update.End != nil {
				return
			}
		}
	}
}
