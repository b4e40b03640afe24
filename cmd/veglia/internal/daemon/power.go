package daemon

import (
	"log/slog"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/system/power"
)

// powerMonitor owns the daemon's power.Manager, and alerts the owner once when one of its operations
// begins to fail.
type powerMonitor struct {
	*Daemon
	manager *power.Manager
	logged  sync.Once
	// alerted has the operations whose present failure the owner has been told of.
	alerted map[power.Operation]bool
}

func newPowerMonitor(d *Daemon, machine power.Machine) *powerMonitor {
	p := &powerMonitor{Daemon: d, alerted: map[power.Operation]bool{}}
	p.manager = power.NewManager(machine, d.clock, p.handleResult)
	return p
}

func (p *powerMonitor) handleResult(operation power.Operation, err error) {
	// If the config asks for no waking, the machine is probably a server that never sleeps and does not
	// need these rights. The failure is then only logged, once.
	if err != nil && !p.live.Current().Wakes() {
		p.logged.Do(func() { slog.Info(inEnglish(config.PhraseOf(err))) })
		err = nil
	}
	if err == nil {
		p.alerted[operation] = false
		p.Engine.ClearCondition(string(operation))
		return
	}
	trouble := config.PhraseOf(err)
	p.Engine.SetCondition(engine.Condition{Name: string(operation), Trouble: trouble})
	if !p.alerted[operation] {
		p.alerted[operation] = true
		slog.Warn(inEnglish(trouble))
		// The owner must be told before the slot that would be missed.
		p.Engine.Alert(trouble, core.Urgent)
	}
}
