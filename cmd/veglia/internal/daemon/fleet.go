package daemon

import (
	"context"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/transports/nats"
)

// openFleet connects the daemon to its workers. It returns nil if the config has no NATS server.
func (d *Daemon) openFleet() (_ txn.Runners, err error) {
	server := d.live.Current().NATS
	switch {
	case server == nil:
		return nil, nil
	case server.Name != "" && server.Name != nats.DaemonName:
		return nil, core.Say("nats.workers_join").With("Name", server.Name)
	}
	d.fleet, err = nats.NewFleet(d.Store, d.live, d.troubles)
	return d.fleet, err
}

// diffReader implements core.DiffReader, by asking the machine that has the change.
type diffReader struct{ *Daemon }

func (d diffReader) ReadDiff(ctx context.Context, host string, revision core.Revision) (core.Diff, error) {
	switch {
	case host == "":
		return d.machine.runner.ReadDiff(ctx, host, revision)
	case d.fleet == nil:
		return core.Diff{}, core.Say("nats.no_diff").With("Host", host)
	}
	return d.fleet.ReadDiff(ctx, host, revision)
}
