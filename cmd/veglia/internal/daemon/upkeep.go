package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/storage"
)

const (
	diskCondition = "disk"
	// expiryPeriod is how often old things are looked for.
	expiryPeriod = time.Hour
)

// everyGlance does a chore about every core.ClockGlance. It rests first, so a start is not slowed.
func everyGlance(ctx context.Context, clock core.Clock, chore func()) {
	for {
		if clock.Sleep(ctx, time.Time{}, nil); ctx.Err() != nil {
			return
		}
		chore()
	}
}

// checkDisk keeps runs from starting while the disk is too full, and lets them go on by itself.
func (d *Daemon) checkDisk(wasTooLow bool) (isTooLow bool) {
	space, err := d.Store.Space()
	if err != nil {
		slog.Warn("the disk's free space is not known", "error", err)
		return wasTooLow
	}
	trouble := core.Say("daemon.disk_low")
	if space.TooLow {
		trouble = core.Say("daemon.disk_full")
	}
	trouble = trouble.With("Dir", d.live.Current().DataDir).Counting(int(space.Free >> 20))
	if space.Low {
		d.Engine.SetCondition(engine.Condition{Name: diskCondition, Trouble: trouble, Blocks: space.TooLow})
	} else {
		d.Engine.ClearCondition(diskCondition)
	}
	switch {
	case space.TooLow && !wasTooLow:
		slog.Error(inEnglish(trouble))
		d.Engine.Alert(trouble, core.Urgent)
	case wasTooLow && !space.TooLow:
		d.Engine.Trouble(core.Say("daemon.disk_freed"))
	}
	return space.TooLow
}

// tidy has what is old expired, and compacts the store.
func tidy(ctx context.Context, clock core.Clock, store *storage.Store, expire func(now time.Time) error) {
	var expired time.Time
	everyGlance(ctx, clock, func() {
		var err error
		if now := clock.Now(); now.Sub(expired).Abs() >= expiryPeriod {
			expired, err = now, expire(now)
		}
		if err = errors.Join(err, store.Compact()); err != nil {
			slog.Warn("old records or files were not cleared", "error", err)
		}
	})
}

// tidyWorker is a worker's upkeep. Its history is the daemon's, so only its logs grow old.
func tidyWorker(ctx context.Context, live *config.Live, store *storage.Store) {
	tidy(ctx, clock.New(), store, func(now time.Time) error {
		_, err := store.Space()
		cfg := live.Current()
		return errors.Join(err, retention.ExpireFiles(cfg.LogDir(), now.Add(-cfg.Retention.Logs)))
	})
}

// expire leaves alone whatever a notice that is still to be delivered may be drawn from.
func (d *Daemon) expire(now time.Time) error {
	backlog, err := core.Read(d.Store, d.outbox.Backlog)
	if err != nil {
		return err
	}
	cfg := d.live.Current()
	undelivered := core.Earliest(backlog.Oldest, now)
	// Files have the machine's time, which is the clock's except in a demo or a test.
	files := time.Now().Add(-cfg.Retention.Logs - now.Sub(undelivered))
	return errors.Join(
		retention.ExpireRecords(d.Store, undelivered.Add(-cfg.Retention.History)),
		retention.ExpireFiles(cfg.LogDir(), time.Now().Add(-cfg.Retention.Logs)),
		retention.ExpireFiles(cfg.FileDir(), files),
	)
}
