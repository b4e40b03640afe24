package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage"
)

// expiryPeriod is how often expired records and files are removed.
const expiryPeriod = time.Hour

// periodically calls task at least every core.MaxSleep until ctx ends. It sleeps first, so that it does
// not slow the daemon's start.
func periodically(ctx context.Context, clock core.Clock, task func()) {
	for {
		clock.Sleep(ctx, time.Time{}, nil)
		if ctx.Err() != nil {
			return
		}
		task()
	}
}

// checkDisk keeps runs from starting while the disk is too full, and lets them start again once there is room.
func (d *Daemon) checkDisk() {
	space, err := d.Store.Space()
	dir, free := d.live.Current().DataDir, int(space.Free>>20)
	low := trouble.Condition{Name: "disk low"}
	full := trouble.Condition{Name: "disk full", Blocks: true, Alert: true, WhenOver: core.Say("daemon.disk_freed")}
	switch {
	case err != nil:
		low.Trouble = core.Say("daemon.disk_unknown").With("Dir", dir).Because(err)
	case space.TooLow:
		full.Trouble = core.Say("daemon.disk_full").With("Dir", dir).Counting(free).Blaming(core.DataDisk)
	case space.Low:
		low.Trouble = core.Say("daemon.disk_low").With("Dir", dir).Counting(free)
	}
	d.troubles.Set(low)
	if err == nil {
		d.troubles.Set(full)
	}
}

// maintainStore compacts the store, and calls expire every expiryPeriod, until ctx ends.
func maintainStore(
	ctx context.Context, clock core.Clock, store *storage.Store, troubles *trouble.Tracker,
	expire func(now time.Time) error,
) {
	failing := trouble.Condition{Name: "cleanup", Trouble: core.Say("trouble.cleanup")}
	var expired time.Time
	var expiryErr error
	periodically(ctx, clock, func() {
		if now := clock.Now(); now.Sub(expired).Abs() >= expiryPeriod {
			expired, expiryErr = now, expire(now)
		}
		// A full disk has a condition of its own.
		if err := errors.Join(expiryErr, store.Compact()); !errors.Is(err, storage.ErrDiskFull) {
			troubles.Check(failing, err)
		}
	})
}

// maintainWorkerStore is maintainStore for a worker. The daemon keeps the history, so only logs expire.
func maintainWorkerStore(ctx context.Context, live *config.Live, store *storage.Store, troubles *trouble.Tracker) {
	maintainStore(ctx, clock.New(), store, troubles, func(now time.Time) error {
		// Space is called for its side effect, which is to restore the store's reserve of disk space.
		_, err := store.Space()
		cfg := live.Current()
		return errors.Join(err, retention.ExpireFiles(cfg.LogDir(), now.Add(-cfg.Retention.Logs)))
	})
}

// expire removes old records and files. It keeps those that an undelivered notice may still need when
// it is rendered.
func (d *Daemon) expire(now time.Time) error {
	backlog, err := core.Read(d.Store, d.outbox.Backlog)
	if err != nil {
		return err
	}
	cfg := d.live.Current()
	undelivered := core.Earliest(backlog.Oldest, now)
	// Files are dated by the machine's clock, which differs from the daemon's in a demo or a test.
	files := time.Now().Add(-cfg.Retention.Logs - now.Sub(undelivered))
	return errors.Join(
		retention.ExpireRecords(d.Store, undelivered.Add(-cfg.Retention.History)),
		retention.ExpireFiles(cfg.LogDir(), time.Now().Add(-cfg.Retention.Logs)),
		retention.ExpireFiles(cfg.FileDir(), files),
	)
}
