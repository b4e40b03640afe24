package daemon

import (
	"log/slog"
	"sync"

	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/trouble"
)

// powerMonitor owns the daemon's power.Manager, and alerts the owner once when one of its operations
// begins to fail.
type powerMonitor struct {
	*Daemon
	manager *power.Manager
	machine power.Machine
	logged  sync.Once
}

func newPowerMonitor(d *Daemon, machine power.Machine) *powerMonitor {
	p := &powerMonitor{Daemon: d, machine: machine}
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
		p.troubles.Clear(string(operation))
		return
	}
	// The owner must be told before the slot that would be missed.
	p.troubles.Set(trouble.Condition{Name: string(operation), Trouble: config.PhraseOf(err), Alert: true})
}
