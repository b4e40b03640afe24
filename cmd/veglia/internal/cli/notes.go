package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) notesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "notes [JOB|RUN]", Short: "Print a job's latest notes in full, or those of one run",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			notes, err := control.Call(ctx, a.client, api.GetNotes, optional(args))
			if err != nil {
				return err
			}
			return a.show(notes, func() {
				a.say(core.Say("notes.title").With("Job", cards.Dotted(notes.Job, oneLine(notes.Step))).
					With("Run", notes.Run.String()).With("When", a.moment(notes.At)))
				a.print("\n" + notes.Markdown(a.printer()))
				if notes.Earlier != 0 {
					a.noteText(a.words(core.Say("notes.earlier")) + ": veglia notes " + notes.Earlier.String())
				}
			})
		}),
	}
}
