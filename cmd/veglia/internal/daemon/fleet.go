package daemon

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/transports/nats"
)

// openFleet returns the way to the workers, which is nil without NATS.
func (d *Daemon) openFleet() (_ txn.Runners, err error) {
	switch server := d.live.Current().NATS; {
	case server == nil:
		return nil, nil
	case server.Name != "" && server.Name != nats.DaemonName:
		return nil, core.Say("nats.workers_join").With("Name", server.Name)
	}
	d.fleet, err = nats.NewFleet(d.Store, d.live)
	return d.fleet, err
}
