package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) grantCommands() []*cobra.Command {
	return []*cobra.Command{a.grantsCommand()}
}

func (a *app) grantsCommand() *cobra.Command {
	list := func(ctx context.Context, job string) error {
		grants, err := control.Call(ctx, a.client, api.ListGrants, api.Listing{Job: job})
		if err != nil {
			return err
		}
		row := func(grant api.Grant) []string {
			return []string{idText(grant.ID), grant.Job, a.moment(grant.At), a.describeGrant(grant), grant.Dir}
		}
		return table[api.Grant]{core.Say("cli.grant_columns"), core.Say("cli.no_grants"), row}.show(a, grants)
	}
	command := &cobra.Command{
		Use: "grants [JOB]", Short: `List, add and revoke what is allowed "always for this job"`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error { return list(ctx, optional(args)) }),
	}
	command.AddCommand(&cobra.Command{
		Use: "add JOB RULE", Short: "Give a job an allow rule, which never covers a serious action",
		Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			rule := strings.Join(args[1:], " ")
			grant, err := control.Call(ctx, a.client, api.AddGrant, api.NewGrant{Job: args[0], Rule: rule})
			if err != nil {
				return err
			}
			for _, warning := range grant.Warnings {
				a.noteText(warning)
			}
			granted := core.Say("cli.granted").With("Job", grant.Job).With("Grant", grant.Rule)
			return a.confirm(grant, granted.With("ID", idText(grant.ID)))
		}),
	}, &cobra.Command{
		Use: "revoke ID", Short: "Take a grant back", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			grant, err := control.Call(ctx, a.client, api.RevokeGrant, args[0])
			if err != nil {
				return err
			}
			revoked := core.Say("cli.revoked").With("Job", grant.Job).With("Grant", a.describeGrant(grant))
			return a.confirm(grant, revoked)
		}),
	}, a.actionGrantCommand("always REQUEST", "Always allow what expired, or what a judge was asked about", false),
		a.actionGrantCommand("never REQUEST", "Never allow what expired, or what a judge was asked about", true),
		a.orJobOfThatName(a.suggestedGrantCommand(), list))
	return command
}

func (a *app) actionGrantCommand(use, short string, forbids bool) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			wanted := api.ActionGrant{Request: args[0], Forbids: forbids}
			grant, err := control.Call(ctx, a.client, api.GrantAction, wanted)
			if err != nil {
				return err
			}
			return a.confirm(grant, grant.Saved())
		}),
	}
}

func (a *app) suggestedGrantCommand() *cobra.Command {
	return &cobra.Command{
		Use: "suggested REQUEST NUMBER", Short: "Give a job the rule that was suggested for an expired request",
		Args: cobra.ExactArgs(2),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			wanted := api.SuggestedGrant{Request: args[0], Number: args[1]}
			grant, err := control.Call(ctx, a.client, api.GrantSuggested, wanted)
			if err != nil {
				return err
			}
			return a.confirm(grant, grant.Saved())
		}),
	}
}

func (a *app) describeGrant(grant api.Grant) string {
	return literal.Visible(grant.Describe(a.printer()))
}
