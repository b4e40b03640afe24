// Package demo plays a night in about a minute, through the real engine, store, plugin processes, private copies and
// landing, and the real sandbox where the machine has all of it. Only the agent is scripted, and the clock is moved by
// hand.
package demo

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/transports/console"
)

// Play runs the night in a temporary folder, which it removes. It ends by itself whether or not
// anyone types. With onWeb it plays the night unseen, and serves the morning as the web page until ctx ends.
func Play(ctx context.Context, in io.Reader, out io.Writer, language string, onWeb bool) error {
	folder, err := os.MkdirTemp("", "veglia-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	shop, err := newProject(ctx, folder)
	if err != nil {
		return err
	}
	cfg, setting, err := configure(shop, language)
	if err != nil {
		return err
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))

	n := &night{
		config: cfg, clock: clock.New(), console: newTerminal(console.New(in, out)),
		printer: locales.For(cfg.Preferences), project: shop, setting: setting, pauseUnit: time.Second,
	}
	if file, isFile := out.(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		// The output is not a terminal, so nobody needs time to read.
		n.pauseUnit /= 5
	}
	play := n.playAll
	if onWeb {
		// On the usual port, the demo's cookie would replace that of the viewer's own daemon.
		cfg.Web = &config.Web{Listen: "127.0.0.1:0"}
		n.console, n.pauseUnit = newTerminal(console.New(nil, io.Discard)), 0
		play = func(ctx context.Context) error { return n.serveMorning(ctx, out) }
	}
	n.clock.Set(startTime.Next(time.Now().In(cfg.Preferences.Zone)))
	n.Daemon, err = daemon.Open(daemon.Options{Config: cfg, Clock: n.clock, Console: n.console, Environ: shop.environ})
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error)
	go func() { ended <- n.Run(running) }()
	err = play(ctx)
	stop()
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return errors.Join(err, <-ended)
}

const startTime core.TimeOfDay = 23 * 60
