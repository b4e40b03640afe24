package daemon

import (
	"context"
	"errors"
	"io/fs"
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/core/runindex"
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

// run watches and maintains the store until ctx ends. It calls expire every expiryPeriod.
func (k *storeKeeper) run(ctx context.Context, expire func(now time.Time) error) {
	var loops sync.WaitGroup
	loops.Go(func() { periodically(ctx, k.clock, k.check) })
	loops.Go(func() { k.clean(ctx, expire) })
	loops.Go(func() { k.damage.run(ctx) })
	loops.Wait()
}

func (k *storeKeeper) check() {
	k.checkDisk()
	// The store tells its observer why it fails the check.
	if k.store.Check() == nil {
		k.saveCarryover()
	}
}

// checkDisk keeps runs from starting while the disk is too full, and lets them start again once there is room.
func (k *storeKeeper) checkDisk() {
	space, err := k.store.Space()
	dir, free := k.live.Current().DataDir, int(space.Free>>20)
	low := trouble.Condition{Name: "disk low"}
	full := trouble.Condition{Name: "disk full", Blocks: true, Alert: true, WhenOver: core.Say("daemon.disk_freed")}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A store whose folder is gone has a condition of its own.
	case err != nil:
		low.Trouble = core.Say("daemon.disk_unknown").With("Dir", dir).Because(err)
	case space.NoInodes:
		full.Trouble = core.Say("daemon.no_inodes").With("Dir", dir).Blaming(core.DataDisk)
	case space.TooLow:
		full.Trouble = core.Say("daemon.disk_full").With("Dir", dir).Counting(free).Blaming(core.DataDisk)
	case space.Low:
		low.Trouble = core.Say("daemon.disk_low").With("Dir", dir).Counting(free)
	}
	k.troubles.Set(low)
	if err == nil {
		k.troubles.Set(full)
	}
}

// clean compacts the store, and calls expire every expiryPeriod, until ctx ends.
func (k *storeKeeper) clean(ctx context.Context, expire func(now time.Time) error) {
	failing := trouble.Condition{Name: "cleanup", Trouble: core.Say("trouble.cleanup")}
	var expired time.Time
	var expiryErr error
	periodically(ctx, k.clock, func() {
		if now := k.clock.Now(); now.Sub(expired).Abs() >= expiryPeriod {
			expired, expiryErr = now, expire(now)
		}
		if err := errors.Join(expiryErr, k.store.Compact()); !hasOwnCondition(err) {
			k.troubles.Check(failing, err)
		}
	})
}

// hasOwnCondition reports whether an error is a refusal by the store, of which the owner is told once and not for
// each thing that it keeps from being done.
func hasOwnCondition(err error) bool {
	return errors.Is(err, storage.ErrDiskFull) || errors.Is(err, storage.ErrNoInodes) ||
		errors.Is(err, storage.ErrDamaged)
}

// backUpDaily takes the daily backups until ctx ends.
func (d *Daemon) backUpDaily(ctx context.Context) {
	const retryPause = time.Hour
	failing := trouble.Condition{Name: "backup", Trouble: core.Say("backup.daily_failed"), Alert: true}
	var failed time.Time
	periodically(ctx, d.clock, func() {
		cfg, now := d.live.Current(), d.clock.Now()
		if now.Sub(failed).Abs() < retryPause || !backup.IsDailyDue(cfg, now) {
			return
		}
		// What blocks runs is a full disk or a store that is not sound, and neither is a time for a backup.
		if d.keeper.checkDisk(); d.Engine.IsBlocked() {
			return
		}
		err := backup.WriteDaily(ctx, d.Store, cfg, now)
		debug.FreeOSMemory()
		if err != nil {
			failed = now
		}
		if ctx.Err() == nil && !hasOwnCondition(err) {
			d.troubles.Check(failing, err)
		}
	})
}

// expireOnWorker removes only old logs and copies, since the daemon keeps the history.
func expireOnWorker(live *config.Live, local *machine) func(now time.Time) error {
	return func(now time.Time) error {
		cfg := live.Current()
		return errors.Join(retention.ExpireFiles(cfg.LogDir(), now.Add(-cfg.Retention.Logs)), local.removeIdleCopies())
	}
}

// expire removes old records and files, and brings the index of runs up to date. It keeps those that an undelivered
// notice may still need when it is rendered.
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
		d.Engine.ExpireTranscripts(now.Add(-cfg.Retention.Logs)),
		d.Engine.ExpireChanges(undelivered.Add(-cfg.Retention.History)),
		retention.ExpireRecords(d.Store, undelivered.Add(-cfg.Retention.History)),
		runindex.Refresh(d.Store, undelivered.Add(-cfg.Retention.History)),
		retention.ExpireFiles(cfg.LogDir(), time.Now().Add(-cfg.Retention.Logs)),
		retention.ExpireFiles(cfg.FileDir(), files),
		retention.ExpireTicketFiles(d.Store, cfg.TicketDir(), now),
		d.machine.removeIdleCopies(),
	)
}
