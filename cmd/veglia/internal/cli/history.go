package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) historyCommands() []*cobra.Command {
	return []*cobra.Command{a.calendarCommand(), a.searchCommand()}
}

func (a *app) calendarCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "calendar [JOB]", Short: "Count how runs ended on each day of a month",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
	}
	month := command.Flags().String("month", "", "the month, as 2027-03; the default is this one")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		listing := api.MonthListing{Month: *month, Listing: api.Listing{Job: optional(args)}}
		calendar, err := control.Call(ctx, a.client, api.GetCalendar, listing)
		if err != nil {
			return err
		}
		if a.json {
			return a.show(calendar, nil)
		}
		var rows [][]string
		for _, job := range calendar.Jobs {
			for _, day := range job.Days {
				rows = append(rows, []string{job.Job, string(day.Day), a.outcomes(day)})
			}
		}
		empty := core.Say("history.no_runs").With("Month", calendar.Month.Month)
		cells := func(row []string) []string { return row }
		return table[[]string]{core.Say("history.calendar_columns"), empty, cells}.show(a, rows)
	})
	return command
}

func (a *app) outcomes(day api.DayOutcomes) string {
	var counts []string
	for _, count := range day.Statuses {
		counts = append(counts, a.printer().Status(count.Status)+" ×"+strconv.Itoa(count.Runs))
	}
	return strings.Join(counts, ", ")
}

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "search WORDS", Short: "Find the runs whose notes or summary have some words, newest first",
		Args: cobra.MinimumNArgs(1),
	}
	limit := a.limitFlag(command)
	job := command.Flags().String("job", "", "search only this job's runs")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		fetch := func(part api.Listing) ([]api.Hit, error) {
			query := api.Query{Text: strings.Join(args, " "), Listing: part}
			found, err := control.Call(ctx, a.client, api.Search, query)
			return found.Hits, err
		}
		hits, err := listInParts(*job, limit(), fetch, func(hit api.Hit) core.RunID { return hit.Run })
		if err != nil {
			return err
		}
		row := func(hit api.Hit) []string { return []string{hit.Run.String(), hit.Job, a.moment(hit.At), hit.Text} }
		return table[api.Hit]{core.Say("history.search_columns"), core.Say("history.no_hits"), row}.show(a, hits)
	})
	return command
}

// showMonthCosts lists each job's total for a month.
func (a *app) showMonthCosts(ctx context.Context, month, job string) error {
	listing := api.MonthListing{Month: month, Listing: api.Listing{Job: job}}
	costs, err := control.Call(ctx, a.client, api.GetMonthCosts, listing)
	if err != nil {
		return err
	}
	if a.json {
		return a.show(costs, nil)
	}
	row := func(job api.JobCosts) []string {
		name := cmp.Or(job.Job, a.words(core.Say("words.cost")))
		return []string{name, strconv.Itoa(job.Runs), a.printer().Cost(job.Spent)}
	}
	empty := core.Say("history.no_costs").With("Month", costs.Month.Month)
	err = table[api.JobCosts]{core.Say("history.cost_columns"), empty, row}.show(a, costs.Jobs)
	if len(costs.Jobs) > 0 {
		a.say(core.Say("cli.total").With("Cost", a.printer().Cost(costs.Total.Spent)))
	}
	return err
}

// transcriptOf fetches every entry of a run's log. It gives none without a daemon, or with one of an earlier release.
func (a *app) transcriptOf(ctx context.Context, run core.RunID) (entries []api.TranscriptEntry, _ error) {
	for part := (api.TranscriptPart{Run: run.String()}); ; {
		transcript, err := control.Call(ctx, a.client, api.GetTranscript, part)
		if errors.Is(err, control.ErrNoDaemon) || errors.Is(err, api.ErrUnknownCall) {
			return nil, nil
		}
		if entries = append(entries, transcript.Entries...); err != nil || !transcript.HasLater {
			return entries, err
		}
		part.From = transcript.Next
	}
}
