package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/nats"
)

// Work runs a worker until ctx ends. With no name it uses that of its join file, or else the host name.
// Runs that are live at the end are reported as interrupted. Its log goes to standard error.
func Work(ctx context.Context, cfg *config.Config, name string) error {
	if err := leaveStartFolder(); err != nil {
		return err
	}
	return endInTime(ctx, func(ctx context.Context) error { return work(ctx, cfg, name) })
}

func work(ctx context.Context, cfg *config.Config, name string) (err error) {
	if name, err = workerName(cfg, name); err != nil {
		return err
	}
	live := config.NewLive(withWorkerLimits(cfg))
	logTo(os.Stderr, live)
	troubles := trouble.New(clock.New(), live.Mask)
	keeper, err := openKeeper(live, clock.New(), troubles)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, keeper.close()) }()
	store := keeper.store

	var link *nats.Worker
	local, err := newMachine(live, troubles, os.Environ(), func(update core.Update) { link.HandleUpdate(update) })
	if err != nil {
		return err
	}
	defer local.close()
	powerManager := newWorkerPower()
	if link, err = nats.NewWorker(nats.WorkerParts{
		Name: name, Store: store, Live: live, Troubles: troubles, SendOrder: local.tellingOfLevel(troubles),
		Diffs: local.runner, Busy: func(busy bool) { powerManager.Need(busy, time.Time{}) },
	}); err != nil {
		return err
	}
	socket, err := control.NewServer(control.Parts{
		Socket: cfg.SocketPath(), RunOf: local.tracker.RunOf, ShellJobOf: link.ShellJobOf, Tools: local.runner,
		Troubles: troubles,
		API: &api.Service{Mailbox: link, Examine: func(ctx context.Context) ([]preflight.Finding, error) {
			return examineAsSaved(ctx, local.checks(live.Current(), power.Here())), nil
		}},
	})
	if err != nil {
		return err
	}
	slog.Info("working", "name", name, "config", cfg.Path, "data", cfg.DataDir)

	// The link outlasts the runs, so that it can tell the daemon how they ended.
	linkCtx, stopLink := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { link.Run(linkCtx) })
	running.Go(func() { socket.Serve(linkCtx) })
	running.Go(func() { powerManager.Run(linkCtx) })
	running.Go(func() { keeper.run(linkCtx, expireOnWorker(live, local)) })
	config.Watch(ctx, live, func(next *config.Config, err error) { reloadWorker(live, troubles, next, err) })

	link.Leave()
	local.runner.Close()
	stopLink()
	running.Wait()
	return nil
}

// newWorkerPower keeps the machine awake during runs and landings. A worker knows no schedule, so it sets no alarm.
func newWorkerPower() *power.Manager {
	var logged sync.Once
	return power.NewManager(power.Here(), clock.New(), func(_ power.Operation, err error) {
		if err != nil {
			logged.Do(func() { slog.Info(inEnglish(config.PhraseOf(err))) })
		}
	})
}

func workerName(cfg *config.Config, typed string) (string, error) {
	switch {
	case cfg.NATS == nil || cfg.NATS.Name == nats.DaemonName:
		return "", core.Say("nats.not_set_up")
	case cfg.NATS.Name != "" && typed != "" && typed != cfg.NATS.Name:
		return "", core.Say("nats.other_name").With("Name", cfg.NATS.Name)
	}
	name := cmp.Or(typed, cfg.NATS.Name, cfg.Host)
	return name, nats.CheckName(name)
}

// withWorkerLimits gives a config that has no worker section an empty one, so that the worker refuses
// every run.
func withWorkerLimits(cfg *config.Config) *config.Config {
	if cfg.Worker != nil {
		return cfg
	}
	slog.Info("the config has no worker section, so this machine passes mail and takes no runs")
	mailOnly := *cfg
	mailOnly.Worker = &config.Worker{}
	return &mailOnly
}

func reloadWorker(live *config.Live, troubles *trouble.Tracker, next *config.Config, err error) {
	current := live.Current()
	if err == nil {
		err = checkReloadable(current, next)
	}
	if err != nil {
		refuseConfig(troubles, err)
		return
	}
	live.Replace(withWorkerLimits(next))
	troubles.Clear(configCondition)
	slog.Info("reloaded the config")
}
