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

// watchPace is how often an idle watcher looks for its reader, or for a daemon that has gone.
const watchPace = 500 * time.Millisecond

func (a *app) mailWatchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch NAME", Short: "Print a line for each message as it comes, taking over from any other watcher", Args: cobra.ExactArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			interrupted, stop := untilInterrupted(ctx)
			defer stop()
			ctx, abandon := context.WithCancelCause(interrupted)
			defer abandon(nil)

			w := &watcher{app: a, parentIsGone: watchParent()}
			if err := w.checkReader(); err != nil {
				return err
			}
			go func() {
				for rest(ctx) {
					if err := w.checkReader(); err != nil {
						abandon(err)
					}
				}
			}()
			if err := w.watch(ctx, args[0]); interrupted.Err() == nil {
				return err
			}
			return nil
		}),
	}
}

// watcher takes mail only while somebody is there to read it.
type watcher struct {
	*app
	parentIsGone func() bool
	// lastWritten are messages whose receipt a daemon that went away may not have stored.
	lastWritten []api.Mail
}

func (w *watcher) checkReader() error {
	if file, isFile := w.out.to.(*os.File); isFile && leadsNowhere(file) {
		return core.Say("cli.output_closed")
	}
	if w.parentIsGone() {
		return core.Say("cli.parent_gone")
	}
	return nil
}

// watch outlasts a restart of the daemon, but then yields to a watcher that came meanwhile.
func (w *watcher) watch(ctx context.Context, name string) error {
	_, err := control.CallLong(ctx, w.client, api.WatchMail, api.Queue{Name: name, TakeOver: true}, w.write)
	for errors.Is(err, control.ErrLost) {
		w.note(core.Say("cli.watch_waits"))
		for err = control.ErrNoDaemon; errors.Is(err, control.ErrNoDaemon) || errors.Is(err, core.ErrUnlinked); {
			if !rest(ctx) {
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
	if slices.ContainsFunc(w.lastWritten, func(l api.Mail) bool { return l.ID == message.ID && l.Sent.Equal(message.Sent) }) {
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

// rest waits for one watchPace, and reports whether to go on.
func rest(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(watchPace):
		return true
	}
}
