package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) journalCommands() []*cobra.Command { return []*cobra.Command{a.journalCommand()} }

func (a *app) journalCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "journal [JOB]", Short: "List what happened and who did it, newest first",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
	}
	limit := a.limitFlag(command)
	byOwners := command.Flags().Bool("owners", false, "list only what an owner or an assistant did")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		fetch := func(part api.Listing) ([]api.Event, error) {
			return control.Call(ctx, a.client, api.ListJournal, api.JournalListing{Listing: part, ByOwners: *byOwners})
		}
		idOf := func(event api.Event) core.EventID { return event.ID }
		events, err := listInParts(optional(args), limit(), fetch, idOf)
		if err != nil {
			return err
		}
		return table[api.Event]{core.Say("cli.journal_columns"), core.Say("cli.no_events"), a.eventRow}.show(a, events)
	})
	return command
}

func (a *app) eventRow(event api.Event) []string {
	run := ""
	if event.Run != 0 {
		run = event.Run.String()
	}
	return []string{a.moment(event.At), event.By.Text(a.printer()), event.Job, run, event.Text}
}
