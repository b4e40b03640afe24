package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// levelRecheck is how often a machine with no sandbox is tested again while jobs need one.
const levelRecheck = 15 * time.Minute

// levelMonitor tells the owner, before a job is due, if the sandbox is less than their config asks for.
type levelMonitor struct {
	*Daemon
	reloaded core.Waker
	// mu keeps an older finding from replacing a newer one.
	mu   sync.Mutex
	told bool
}

// run tests nothing while no job needs a sandbox.
func (m *levelMonitor) run(ctx context.Context) {
	for ctx.Err() == nil {
		var again <-chan time.Time
		if len(m.live.Current().SandboxedJobs()) == 0 {
			m.troubles.Clear(sandboxCondition)
		} else if m.check().Level == core.LevelNone {
			again = time.After(levelRecheck)
		}
		select {
		case <-ctx.Done():
		case <-m.reloaded:
		case <-again:
		}
	}
}

const sandboxCondition = "sandbox"

// check gives the machine's level, or LevelOff for a config that wants no sandbox at all.
func (m *levelMonitor) check() core.SandboxSupport {
	m.mu.Lock()
	defer m.mu.Unlock()
	cfg, support := m.live.Current(), core.SandboxSupport{Level: core.LevelOff}
	jobs := cfg.SandboxedJobs()
	if len(jobs) > 0 || !cfg.Sandbox.Off {
		support = m.machine.sandboxes.Support()
	}
	condition := trouble.Condition{Name: sandboxCondition, Alert: true, Grace: timeToCorrect}
	switch {
	case len(jobs) == 0:
	case support.Level == core.LevelNone:
		condition.Trouble = support.Describe(jobs)
	case support.Level == core.LevelFiles && !m.told:
		m.told = true
		m.troubles.Tell(support.Describe(jobs))
	}
	m.troubles.Set(condition)
	return support
}

// tellingOfLevel gives a worker's handler of orders. A worker knows no jobs, so the owner hears that its sandbox
// protects only files when it first gets a run that needs one. With no sandbox at all, that run fails and says why.
func (m *machine) tellingOfLevel(troubles *trouble.Tracker) func(core.Order) {
	tell := sync.OnceFunc(func() {
		if support := m.sandboxes.Support(); support.Level == core.LevelFiles {
			troubles.Record(support.Describe(nil))
		}
	})
	return func(order core.Order) {
		if order.Start != nil && !order.Start.Sandbox.Off {
			go tell()
		}
		m.runner.HandleOrder(order)
	}
}
