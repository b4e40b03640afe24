package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) reportCommand() *cobra.Command {
	var now, details bool
	command := &cobra.Command{
		Use: "report [ID]", Short: "Print the latest morning report, or one that the diary lists", Args: cobra.MaximumNArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			report, err := a.fetchReport(ctx, optional(args), now)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				if a.print(report.Text); details && report.Details != "" {
					a.print("\n" + report.Details)
				}
			})
		}),
	}
	command.Flags().BoolVar(&now, "now", false, "write and send a new report at once")
	command.Flags().BoolVar(&details, "details", false, "also print what is behind Details")
	return command
}

func (a *app) fetchReport(ctx context.Context, number string, now bool) (control.Report, error) {
	switch {
	case now && number != "":
		return control.Report{}, usageError{core.Say("cli.now_or_id")}
	case now:
		return a.client.WriteReport(ctx)
	case number == "":
		return a.client.Report(ctx, 0)
	}
	id, err := parseID[core.ReportID](number)
	if err != nil {
		return control.Report{}, err
	}
	return a.client.Report(ctx, id)
}

func (a *app) diaryCommand() *cobra.Command {
	command := &cobra.Command{Use: "diary", Short: "List one line for each report, newest first", Args: cobra.NoArgs}
	limit := a.limitFlag(command)
	command.RunE = a.calling(func(ctx context.Context, _ []string) error {
		lines, err := a.client.Diary(ctx, limit())
		if err != nil {
			return err
		}
		return table[control.DiaryLine]{core.Say("cli.diary_columns"), core.Say("cli.no_diary"), func(line control.DiaryLine) []string {
			return []string{idText(line.Report), a.moment(line.At), line.Text}
		}}.show(a, lines)
	})
	return command
}

func (a *app) costCommand() *cobra.Command {
	var days uint
	command := &cobra.Command{
		Use: "cost [JOB]", Short: "List what was spent, by day and job", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			spendings, err := a.client.Cost(ctx, optional(args), int(days))
			if err != nil {
				return err
			}
			var total core.Cost
			err = table[control.Spending]{core.Say("cli.cost_columns"), core.Say("cli.no_cost"), func(spending control.Spending) []string {
				total = total.Plus(spending.Spent)
				return []string{string(spending.Day), a.jobName(spending.Job), strconv.Itoa(spending.Runs), a.printer().Cost(spending.Spent)}
			}}.show(a, spendings)
			if !total.IsZero() {
				a.say(core.Say("cli.total").With("Cost", a.printer().Cost(total)))
			}
			return err
		}),
	}
	command.Flags().UintVar(&days, "days", 7, "how many days with any spending to list; 0 is all")
	return command
}
