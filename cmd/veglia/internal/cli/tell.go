package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) tellCommands() []*cobra.Command {
	return []*cobra.Command{a.tellCommand(), a.watchCommand()}
}

func (a *app) tellCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "tell RUN TEXT", Short: "Tell an agent at work something, and wait until it hears; a job's name will do",
		Args: namingRecord(cobra.MinimumNArgs(2)), ValidArgsFunction: a.completeJob,
	}
	noWait := command.Flags().Bool("no-wait", false, "return once the message is stored")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		told, err := control.Call(ctx, a.client, api.Tell, api.Prompt{To: args[0], Text: strings.Join(args[1:], " ")})
		if err == nil && !*noWait {
			told, err = a.awaitTell(ctx, told)
		}
		if err != nil {
			return err
		}
		if told.Status != core.TellUnheard {
			return a.show(told, func() { a.print(told.State) })
		}
		if err := a.show(told, func() {}); err != nil {
			return err
		}
		if !told.CanRetell {
			return errors.New(told.State)
		}
		return core.Say("tell.cli_unheard").With("State", told.State).With("Run", told.Run.String()).
			With("Job", told.Job)
	})
	return command
}

// awaitTell returns once a tell has been heard, or never will be. Meanwhile it notes what the tell waits for.
func (a *app) awaitTell(ctx context.Context, told api.Told) (_ api.Told, err error) {
	for noted := ""; err == nil && told.Status == core.TellWaiting; {
		if told.State != noted {
			noted = told.State
			a.noteText(noted)
		}
		time.Sleep(awaitInterval)
		told, err = control.Call(ctx, a.client, api.GetTell, told.ID.String())
	}
	return told, err
}

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch [RUN]", Short: "Follow a run as it works, and print its answer; a job's name will do",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			run, err := control.Call(ctx, a.client, api.Watch, optional(args))
			if err != nil {
				return err
			}
			return a.followSquad(ctx, run, a.noteText)
		}),
	}
}
