package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// watchInterval is how often a watcher checks that its output is still read, and how often it tries to reach a
// daemon that has gone.
const watchInterval = 500 * time.Millisecond

func (a *app) mailWatchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch NAME", Short: "Print a line for each message as it comes, taking over from any other watcher",
		Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			interrupted, stop := untilInterrupted(ctx)
			defer stop()
			ctx, cancel := context.WithCancelCause(interrupted)
			defer cancel(nil)

			w := &watcher{app: a, parentIsGone: watchParent()}
			if err := w.checkReader(); err != nil {
				return err
			}
			go func() {
				for waitOneInterval(ctx) {
					if err := w.checkReader(); err != nil {
						cancel(err)
					}
				}
			}()
			a.suggestMailbox(ctx, args[0])
			err := w.watch(ctx, args[0])
			if interrupted.Err() != nil {
				return nil
			}
			return err
		}),
	}
}

// watcher prints mail as it comes. It takes a message from the queue only while its output is still being
// read.
type watcher struct {
	*app
	parentIsGone func() bool
	// lastWritten are messages whose receipt a daemon that went away may not have stored.
	lastWritten []api.Mail
}

func (w *watcher) checkReader() error {
	if file, isFile := w.out.to.(*os.File); isFile && discardsOutput(file) {
		return core.Say("cli.output_closed")
	}
	if w.parentIsGone() {
		return core.Say("cli.parent_gone")
	}
	return nil
}

// watch takes over the queue from any other watcher. When the daemon restarts it reconnects, but without
// taking over again, so a watcher that came meanwhile keeps the queue.
func (w *watcher) watch(ctx context.Context, name string) error {
	_, err := control.CallLong(ctx, w.client, api.WatchMail, api.Queue{Name: name, TakeOver: true}, w.write)
	for errors.Is(err, control.ErrLost) {
		w.note(core.Say("cli.watch_waits"))
		err = control.ErrNoDaemon
		for errors.Is(err, control.ErrNoDaemon) || errors.Is(err, core.ErrUnlinked) {
			if !waitOneInterval(ctx) {
				return context.Cause(ctx)
			}
			_, err = control.CallLong(ctx, w.client, api.WatchMail, api.Queue{Name: name}, w.write)
		}
	}
	return err
}

func (w *watcher) write(messages []api.Mail) (int, error) {
	written, err := eachMessage(w.writeLine)(messages)
	w.lastWritten = messages[:written]
	return written, err
}

func (w *watcher) writeLine(message api.Mail) (err error) {
	isSame := func(other api.Mail) bool { return other.ID == message.ID && other.Sent.Equal(message.Sent) }
	if slices.ContainsFunc(w.lastWritten, isSame) {
		return nil
	}
	line := messageHead(message) + oneLine(message.Text)
	if w.json {
		if line, err = encodeJSON(message, ""); err != nil {
			return err
		}
	}
	if err := w.checkReader(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w.out, line)
	return err
}

// waitOneInterval sleeps for watchInterval. It returns false if ctx ends first.
func waitOneInterval(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(watchInterval):
		return true
	}
}
