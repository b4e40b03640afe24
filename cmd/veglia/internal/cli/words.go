package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) wordCommands() []*cobra.Command {
	return []*cobra.Command{a.interpretCommand(), a.transcribeCommand()}
}

func (a *app) interpretCommand() *cobra.Command {
	return &cobra.Command{
		Use: "interpret TEXT", Short: "Print the chat command that a sentence is taken for, and carry nothing out",
		Args: cobra.MinimumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			meaning, err := control.Call(ctx, a.client, api.Interpret, strings.Join(args, " "))
			if err != nil {
				return err
			}
			if meaning.Command == "" {
				return a.confirm(meaning, core.Say("words.no_command"))
			}
			return a.show(meaning, func() { a.print(meaning.Command) })
		}),
	}
}

func (a *app) transcribeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "transcribe FILE", Short: "Print the words in a sound file, as the daemon does for a voice note",
		Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			said, err := control.Call(ctx, a.client, api.Transcribe, path)
			if err != nil {
				return err
			}
			return a.show(said, func() { a.print(said.Text) })
		}),
	}
}
