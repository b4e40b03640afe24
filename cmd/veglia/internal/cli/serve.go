package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/demo"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the daemon", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.loadToServe(); err != nil {
				return err
			}
			// The lock on the store cannot tell this once the data folder has been deleted, or data_dir has changed.
			if a.isServedAlready(command.Context()) {
				return core.Say("control.config_in_use").With("Path", a.config.Path)
			}
			ctx, stop := untilInterrupted(command.Context())
			defer stop()
			return daemon.Serve(ctx, a.config, a.in, a.out.to)
		},
	}
}

// isServedAlready waits a moment for the socket to close. A child that a killed daemon was just starting shares that
// socket until its program is loaded.
func (a *app) isServedAlready(ctx context.Context) bool {
	const longestWait, interval = time.Second, 20 * time.Millisecond
	for waited := time.Duration(0); a.stopClient().IsListening(ctx); waited += interval {
		if waited >= longestWait {
			return true
		}
		time.Sleep(interval)
	}
	return false
}

func (a *app) demoCommand() *cobra.Command {
	var language string
	var onWeb bool
	command := &cobra.Command{
		Use: "demo", Short: "Play a whole night in about a minute, with no account", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if known := locales.Languages(); !slices.Contains(known, language) {
				unknown := core.Say("error.language").With("Language", language)
				return usageError{unknown.With("Known", strings.Join(known, ", "))}
			}
			ctx, stop := untilInterrupted(command.Context())
			defer stop()
			return demo.Play(ctx, a.in, a.out.to, language, onWeb)
		},
	}
	command.Flags().StringVar(&language, "language", locales.English, "en, it or fr")
	command.Flags().BoolVar(&onWeb, "web", false, "show the morning after that night as the web page, until Ctrl-C")
	return command
}
