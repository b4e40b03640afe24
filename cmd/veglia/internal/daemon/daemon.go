// Package daemon wires the parts together and runs them.
package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/transports/console"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/mcp"
	"github.com/veglia-bot/veglia/transports/nats"
	"github.com/veglia-bot/veglia/transports/web"
)

// Options are what a daemon needs from its caller.
type Options struct {
	Config *config.Config
	Clock  core.Clock
	// Console is used as the chat while the config has none.
	Console core.Transport
	// Environ is the daemon's environment, from which each plugin is given the variables that it may see.
	Environ []string
	// Power is nil for a daemon that must neither wake the machine nor keep it awake.
	Power power.Machine
}

// Daemon is the engine of one data folder, together with its chats, its socket and its other connections.
type Daemon struct {
	Engine *engine.Engine
	API    *api.Service
	Store  *storage.Store

	clock    core.Clock
	live     *config.Live
	troubles *trouble.Tracker
	keeper   *storeKeeper
	machine  *machine
	outbox   *outbox.Outbox
	channels *channels
	socket   *control.Server
	web      *web.Server
	power    *powerMonitor
	level    *levelMonitor
	checker  *preflightMonitor
	// fleet is nil without NATS.
	fleet *nats.Fleet
	// passEnded is woken after each pass of the engine's loop.
	passEnded core.Waker
	trimmer   memoryTrimmer
	// reloading is held while a config is put in force.
	reloading sync.Mutex
}

// Serve runs the daemon on the machine's clock until ctx ends. Its log goes to standard error.
func Serve(ctx context.Context, cfg *config.Config, in io.Reader, out io.Writer) error {
	logTo(os.Stderr, config.NewLive(cfg))
	limitGarbage(ctx)
	if err := leaveStartFolder(); err != nil {
		return err
	}
	// Opening can hang too, as on a disk that does not answer.
	return endInTime(ctx, func(ctx context.Context) error {
		daemon, err := openOrTell(ctx, Options{
			Config: cfg, Clock: clock.New(), Console: console.New(in, out), Environ: os.Environ(), Power: power.Here(),
		})
		if err != nil {
			return err
		}
		logTo(os.Stderr, daemon.live)
		return daemon.run(ctx)
	})
}

// Open locks the data folder, recovers what the previous daemon left unfinished, and listens on the socket.
// The caller must then call Run.
func Open(options Options) (_ *Daemon, err error) {
	cfg := options.Config
	d := &Daemon{clock: options.Clock, live: config.NewLive(cfg), passEnded: core.NewWaker()}
	d.troubles = trouble.New(d.clock, d.live.Mask)
	if d.keeper, err = openKeeper(d.live, d.clock, d.troubles); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.keeper.close())
		}
	}()

	store := d.keeper.store
	d.Store = store
	d.outbox = outbox.New(store, d.live, d.clock, d.troubles)
	handleUpdate := func(update core.Update) { d.Engine.HandleUpdate(update) }
	if d.machine, err = newMachine(d.live, d.troubles, options.Environ, handleUpdate); err != nil {
		return nil, err
	}
	workers, err := d.openFleet()
	if err != nil {
		return nil, err
	}
	d.power = newPowerMonitor(d, options.Power)
	d.level = &levelMonitor{Daemon: d, reloaded: core.NewWaker()}
	d.checker = &preflightMonitor{Daemon: d}
	d.Engine = engine.New(engine.Parts{
		Store: store, Live: d.live, Clock: d.clock, Outbox: d.outbox, Troubles: d.troubles,
		Local: d.machine.runner.HandleOrder, Workers: workers, Diffs: diffReader{d},
		ReadChats: func(ctx context.Context, progress func([]string)) error {
			return d.channels.readChats(ctx, progress)
		},
		AfterPass: func(pass engine.PassSummary) {
			d.passEnded.Wake()
			d.trimmer.observe(pass.Runs)
			d.power.manager.Need(pass.Runs > 0 || d.machine.runner.IsLanding(), pass.NextWake)
		},
		PauseRefused: d.keeper.saveUnstoredPause,
	})
	d.keeper.unstoredPause = d.Engine.UnstoredPause
	if err := d.Engine.FinishRestore(); err != nil {
		return nil, err
	}
	if err := d.Engine.Recover(); err != nil {
		return nil, err
	}
	d.channels = newChannels(d, options.Console)

	d.API = &api.Service{
		Engine: d.Engine, Live: d.live, Mailbox: d.Engine, Chats: d.channels.transports, Sandbox: d.level.check,
		Backup:      func(path string) error { return backup.Write(store, d.live.Current(), path) },
		Examine:     d.checker.examine,
		Transcriber: speech.New(d.live, d.machine.tracker, d.machine.environ, speech.TimeLimit),
		Reload:      func(saved *config.Config) { d.putInForce(saved) },
		Environ:     options.Environ,
		Updates:     &d.keeper.updates,
	}
	d.web = web.NewServer(web.Parts{
		API: d.API, Store: store, Live: d.live, Clock: d.clock, Troubles: d.troubles,
		IsFromRun: d.machine.tracker.IsConnectedFromRun,
	})
	d.API.Web = d.web.Addresses
	d.socket, err = control.NewServer(control.Parts{
		Socket: cfg.SocketPath(), RunOf: d.machine.tracker.RunOf, ShellJobOf: d.Engine.ShellJobOf,
		StopSocket: control.StopSocket(cfg.Path), Tools: d.machine.runner, API: d.API, Troubles: d.troubles,
	})
	return d, err
}

// Run works until ctx ends. Runs that are live then are recorded as interrupted, and the next
// daemon resumes them.
func (d *Daemon) Run(ctx context.Context) error { return endInTime(ctx, d.run) }

func (d *Daemon) run(ctx context.Context) error {
	cfg := d.live.Current()
	slog.Info("watching", "config", cfg.Path, "jobs", len(cfg.Jobs), "data", cfg.DataDir)
	trackWarnings(d.troubles, cfg, nil)
	d.announceRemovedWhileDown()
	d.keeper.checkDisk()

	// The chats, the socket and NATS are stopped after the runs, so that open cards are still closed and tool
	// calls are still answered while the runs end.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var servers, loops sync.WaitGroup
	servers.Go(func() { d.channels.run(serving) })
	servers.Go(func() { d.socket.Serve(serving) })
	servers.Go(func() { d.web.Run(serving) })
	if d.fleet != nil {
		servers.Go(func() { d.fleet.Run(serving, d.Engine) })
	}
	loops.Go(func() { d.Engine.Loop(ctx) })
	loops.Go(func() { d.keeper.run(ctx, d.expire) })
	loops.Go(func() { d.backUpDaily(ctx) })
	loops.Go(func() { d.sendHeartbeats(ctx) })
	loops.Go(func() { d.power.manager.Run(ctx) })
	loops.Go(func() { d.level.run(ctx) })
	loops.Go(func() { d.checker.run(ctx) })
	loops.Go(func() { config.Watch(ctx, d.live, d.reload) })
	loops.Go(func() { d.serveAssistant(ctx, cfg) })

	loops.Wait()
	d.machine.runner.Close()
	stopServing()
	servers.Wait()
	d.machine.close()
	return errors.Join(d.Engine.StoreTroubles(), d.keeper.close())
}

// serveAssistant offers the owner's MCP tools over HTTP, if the config asks for that.
func (d *Daemon) serveAssistant(ctx context.Context, cfg *config.Config) {
	if cfg.Assistant == nil {
		return
	}
	if err := mcp.ListenOwner(ctx, control.NewAssistantClient(cfg.SocketPath()), *cfg.Assistant); err != nil {
		d.troubles.Set(trouble.Condition{Name: "assistant", Trouble: config.PhraseOf(err)})
	}
}
