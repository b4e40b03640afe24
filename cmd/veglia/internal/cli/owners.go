package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) ownerCommands() []*cobra.Command {
	return []*cobra.Command{a.pairCommand(), a.ownersCommand()}
}

func (a *app) pairCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pair", Short: "Print a one-time code that makes whoever sends it to the bot an owner", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			invitation, err := control.Call(ctx, a.client, api.Invite, api.None{})
			if err != nil {
				return err
			}
			return a.show(invitation, func() {
				for _, way := range invitation.Ways {
					a.print(way)
				}
				a.say(core.Say("cli.pair_code").With("Code", invitation.Code).WithTime("Until", invitation.Expires))
			})
		}),
	}
}

func (a *app) ownersCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "owners", Short: "List and remove the people who may command and approve", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			owners, err := control.Call(ctx, a.client, api.ListOwners, api.None{})
			if err != nil {
				return err
			}
			row := func(owner api.Owner) []string {
				paired := cmp.Or(a.moment(owner.Paired), a.words(core.Say("cli.in_config")))
				return []string{owner.ID, owner.Name, paired}
			}
			return table[api.Owner]{core.Say("cli.owner_columns"), core.Say("cli.no_owners"), row}.show(a, owners)
		}),
	}
	command.AddCommand(&cobra.Command{
		Use: "remove ID", Short: "Remove a paired owner", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			owner, err := control.Call(ctx, a.client, api.RemoveOwner, args[0])
			if err != nil {
				return err
			}
			return a.confirm(owner, core.Say("cli.owner_removed").With("Owner", cmp.Or(owner.Name, owner.ID)))
		}),
	})
	return command
}
