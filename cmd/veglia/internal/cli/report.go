package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) reportCommands() []*cobra.Command {
	return []*cobra.Command{a.reportCommand(), a.diaryCommand(), a.costCommand()}
}

func (a *app) reportCommand() *cobra.Command {
	var now, details bool
	command := &cobra.Command{
		Use: "report [ID]", Short: "Print the latest morning report, or one that the diary lists",
		Args: cobra.MaximumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			report, err := a.fetchReport(ctx, optional(args), now)
			if err != nil {
				return err
			}
			return a.show(report, func() {
				a.print(report.Text)
				if details && report.Details != "" {
					a.print("\n" + report.Details)
				}
				a.noteButtons(report)
			})
		}),
	}
	command.Flags().BoolVar(&now, "now", false, "write and send a new report at once")
	command.Flags().BoolVar(&details, "details", false, "also print what is behind Details")
	return command
}

func (a *app) fetchReport(ctx context.Context, number string, now bool) (api.Report, error) {
	switch {
	case now && number != "":
		return api.Report{}, usageError{core.Say("cli.now_or_id")}
	case now:
		return control.CallLong(ctx, a.client, api.WriteReport, api.None{}, nil)
	}
	return control.Call(ctx, a.client, api.GetReport, number)
}

// noteButtons gives the command for each of a report's buttons that needs an id, since the report's text
// shows none.
func (a *app) noteButtons(report api.Report) {
	for _, button := range report.Buttons {
		if command := commandFor(button.Press); command != "" {
			a.noteText(button.Label + ": veglia " + command)
		}
	}
}

func commandFor(press core.Press) string {
	switch press.Verb {
	case core.PressAllowContinue:
		return "approve --continue " + press.Target
	case core.PressShowRequest:
		return "pending " + press.Target
	case core.PressContinue:
		return "continue " + press.Target
	case core.PressLog:
		return "logs " + press.Target
	case core.PressStop:
		return "stop " + press.Target
	case core.PressKeep:
		return "grants always " + press.Target
	case core.PressGrantRule:
		return "grants suggested " + press.Target + " " + press.Detail
	case core.PressNever:
		return "grants never " + press.Target
	case core.PressDecide:
		return "tasks decide " + press.Target + " " + press.Detail
	case core.PressCloseTask:
		return "tasks close " + press.Target
	case core.PressShowTask:
		return "tasks show " + press.Target
	}
	return view.Command(press)
}

func (a *app) diaryCommand() *cobra.Command {
	command := &cobra.Command{Use: "diary", Short: "List one line for each report, newest first", Args: cobra.NoArgs}
	limit := a.limitFlag(command)
	command.RunE = a.withClient(func(ctx context.Context, _ []string) error {
		lines, err := control.Call(ctx, a.client, api.ListDiary, api.Listing{Limit: limit()})
		if err != nil {
			return err
		}
		row := func(line api.DiaryLine) []string { return []string{idText(line.Report), a.moment(line.At), line.Text} }
		return table[api.DiaryLine]{core.Say("cli.diary_columns"), core.Say("cli.no_diary"), row}.show(a, lines)
	})
	return command
}

func (a *app) costCommand() *cobra.Command {
	var days uint
	var month string
	var all bool
	command := &cobra.Command{
		Use: "cost [JOB]", Short: "List what was spent, by day and job",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			if month != "" {
				return a.showMonthCosts(ctx, month, optional(args))
			}
			listing := api.Listing{Job: optional(args), Limit: int(days)}
			list := api.SumUpCosts
			if all || a.json {
				list = api.ListCosts
			}
			spendings, err := control.Call(ctx, a.client, list, listing)
			if err != nil {
				return err
			}
			var total core.Cost
			row := func(spending api.Spending) []string {
				total = total.Plus(spending.Spent)
				cost := a.printer().Cost(spending.Spent)
				job := spending.Job
				if spending.Others > 0 {
					job = a.words(core.Say("chat.other_jobs").Counting(spending.Others))
				} else if job == "" {
					job = a.words(core.Say("words.cost"))
				}
				return []string{string(spending.Day), job, strconv.Itoa(spending.Runs), cost}
			}
			err = table[api.Spending]{core.Say("cli.cost_columns"), core.Say("cli.no_cost"), row}.show(a, spendings)
			if !total.IsZero() {
				a.say(core.Say("cli.total").With("Cost", a.printer().Cost(total)))
			}
			return err
		}),
	}
	command.Flags().UintVar(&days, "days", 7, "how many days with any spending to list; 0 is all")
	command.Flags().StringVar(&month, "month", "", "list each job's total for a month, such as 2027-03")
	command.MarkFlagsMutuallyExclusive("days", "month")
	command.Flags().BoolVar(&all, "all", false, "list every job, and not only each day's 20 most expensive")
	return command
}
