package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) grantsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "grants [JOB]", Short: `List, add and revoke what is allowed "always for this job"`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			grants, err := a.client.Grants(ctx, optional(args))
			if err != nil {
				return err
			}
			return table[control.Grant]{core.Say("cli.grant_columns"), core.Say("cli.no_grants"), func(grant control.Grant) []string {
				return []string{idText(grant.ID), grant.Job, a.moment(grant.At), describeGrant(grant), grant.Dir}
			}}.show(a, grants)
		}),
	}
	command.AddCommand(&cobra.Command{
		Use: "add JOB RULE", Short: "Give a job an allow rule, which never covers a serious action",
		Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			grant, err := a.client.AddGrant(ctx, args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			for _, warning := range policy.Warnings(core.Rules{Allow: []core.Rule{{Text: grant.Rule, Source: grant.Job}}}) {
				a.note(warning)
			}
			return a.confirm(grant, core.Say("cli.granted").With("Job", grant.Job).With("Grant", grant.Rule).With("ID", idText(grant.ID)))
		}),
	}, &cobra.Command{
		Use: "revoke ID", Short: "Take a grant back", Args: cobra.ExactArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			id, err := parseID[core.GrantID](args[0])
			if err != nil {
				return err
			}
			grant, err := a.client.RevokeGrant(ctx, id)
			if err != nil {
				return err
			}
			return a.confirm(grant, core.Say("cli.revoked").With("Job", grant.Job).With("Grant", describeGrant(grant)))
		}),
	})
	return command
}

func describeGrant(grant control.Grant) string {
	if grant.Rule != "" {
		return literal.Visible(grant.Rule)
	}
	return literal.Visible(grant.Tool + ": " + cmp.Or(grant.Exact, strings.Join(grant.Paths, ", ")))
}
