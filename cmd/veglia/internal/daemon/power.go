package daemon

import (
	"log/slog"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/system/power"
)

// vigil wakes the machine and keeps it awake, and tells the owner once when it cannot.
type vigil struct {
	*Daemon
	keeper *power.Keeper
	logged sync.Once
	told   map[power.Duty]bool
}

func newVigil(d *Daemon, machine power.Machine) *vigil {
	v := &vigil{Daemon: d, told: map[power.Duty]bool{}}
	v.keeper = power.NewKeeper(machine, d.clock, v.note)
	return v
}

func (v *vigil) note(duty power.Duty, err error) {
	// A server that never sleeps has no use for these rights, and its config asks for no waking.
	if err != nil && !v.live.Current().Wakes() {
		v.logged.Do(func() { slog.Info(inEnglish(config.PhraseOf(err))) })
		err = nil
	}
	if err == nil {
		v.told[duty] = false
		v.Engine.ClearCondition(string(duty))
		return
	}
	trouble := config.PhraseOf(err)
	v.Engine.SetCondition(engine.Condition{Name: string(duty), Trouble: trouble})
	if !v.told[duty] {
		v.told[duty] = true
		slog.Warn(inEnglish(trouble))
		// The owner must hear of it before the slot that would be missed.
		v.Engine.Alert(trouble, core.Urgent)
	}
}
