package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/runlog"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) runCommands() []*cobra.Command {
	return []*cobra.Command{a.runsCommand(), a.logsCommand()}
}

// limitFlag adds the flag -n, and returns a function that gives the limit. Without the flag, the limit is
// about one screen, or a much larger one with --json.
func (a *app) limitFlag(command *cobra.Command) func() int {
	const forPeople, forPrograms = 20, 500
	limit := command.Flags().UintP("count", "n", forPeople, "how many to list, 500 with --json; 0 is all")
	return func() int {
		if a.json && !command.Flags().Changed("count") {
			return forPrograms
		}
		return int(*limit)
	}
}

func (a *app) runsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "runs [JOB]", Short: "List runs, newest first",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
	}
	limit := a.limitFlag(command)
	day := command.Flags().String("day", "", "list only the runs that the calendar has on a day, such as 2027-03-01")
	failed := command.Flags().Bool("failed", false, "list only those that failed, were interrupted or were missed")
	command.MarkFlagsMutuallyExclusive("day", "failed")
	listOf := func(ctx context.Context, job string) error {
		list, none := api.ListRuns, core.Say("cli.no_runs")
		if *failed {
			list, none = api.ListFailedRuns, core.Say("empty.failed")
		}
		fetch := func(part api.Listing) ([]api.Run, error) {
			if *day != "" {
				listing := api.DayListing{Day: core.Day(*day), Listing: part}
				return control.Call(ctx, a.client, api.ListRunsOfDay, listing)
			}
			return control.Call(ctx, a.client, list, part)
		}
		runs, err := listInParts(job, limit(), fetch, func(run api.Run) core.RunID { return run.ID })
		if err != nil {
			return err
		}
		return table[api.Run]{core.Say("cli.run_columns"), none, a.runRow}.show(a, runs)
	}
	command.RunE = a.withClient(func(ctx context.Context, args []string) error { return listOf(ctx, optional(args)) })
	command.AddCommand(a.orJobOfThatName(a.showRunCommand(), listOf))
	return command
}

func (a *app) showRunCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show RUN", Short: "Show one run, and where its time went; a job's name will do",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			run, err := control.Call(ctx, a.client, api.GetRun, args[0])
			if err != nil {
				return err
			}
			return a.show(run, func() {
				cells := a.runRow(run)
				a.print(oneLine("#" + cards.Dotted(cells[:len(cells)-1]...)))
				lines := []string{run.Time.Text(a.printer()), run.Reason, a.words(run.ChangeStanding()), run.Activity}
				for _, line := range append(lines, run.Troubles...) {
					if line != "" {
						a.print(oneLine(line))
					}
				}
				if run.Summary != "" {
					a.print(indented("  │ ", literal.Prose(run.Summary)))
				}
			})
		}),
	}
}

func (a *app) runRow(run api.Run) []string {
	printer := a.printer()
	name, status, took, cost := run.JobLabel(printer), printer.Status(run.Status), "", ""
	if run.Name != "" {
		name += "/" + run.Name
	}
	if run.BetweenSteps {
		status = a.words(core.Say("card.between_steps"))
	}
	if !run.Started.IsZero() {
		took = printer.Duration(cmp.Or(run.Ended, time.Now()).Sub(run.Started))
	}
	if !run.Spent.IsZero() {
		cost = printer.Cost(run.Spent)
	}
	if run.NeedsALook() {
		status += " (!)"
	}
	detail := excerpt(cmp.Or(run.Reason, strings.Join(run.Troubles, "; "), run.Summary, run.Activity))
	detail = strings.TrimSpace(a.words(run.ChangeStanding()) + " " + detail)
	return []string{run.ID.String(), name, status, a.moment(run.At), took, cost, detail}
}

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	command := &cobra.Command{
		Use: "logs RUN", Short: "Print a run's log; a job's name will do",
		Args: namingRecord(cobra.ExactArgs(1)), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			run, err := control.Call(ctx, a.client, api.GetRun, args[0])
			// A log is needed most after a crash, so a run's number still works when no daemon answers.
			id, isNumber := core.ParseNumber[core.RunID](args[0])
			if errors.Is(err, control.ErrNoDaemon) && isNumber && id != 0 {
				run, err = api.Run{ID: id, Status: core.RunInterrupted}, nil
			}
			if err != nil {
				return err
			}
			if !a.json {
				return a.copyLog(ctx, run, follow, a.print)
			}
			var log strings.Builder
			if err := a.copyLog(ctx, run, follow, func(line string) { log.WriteString(line + "\n") }); err != nil {
				return err
			}
			entries, err := a.transcriptOf(ctx, run.ID)
			if err != nil {
				return err
			}
			return a.show(struct {
				ID      core.RunID            `json:"id,string"`
				Log     string                `json:"log"`
				Entries []api.TranscriptEntry `json:"entries,omitempty"`
			}{run.ID, log.String(), entries}, nil)
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	return command
}

func (a *app) copyLog(ctx context.Context, run api.Run, follow bool, write func(line string)) error {
	const pollInterval = 300 * time.Millisecond
	var offset int64
	for a.out.err == nil {
		last := !follow || run.Status.HasEnded()
		log, err := runlog.Read(a.config.LogFile(run.ID))
		if errors.Is(err, fs.ErrNotExist) {
			// The log of a run that has not started may still appear.
			err = nil
			if last {
				err = core.Say("cli.no_log").With("Run", run.ID.String())
			}
		}
		var text string
		text, offset = log.Lines(offset, last)
		for line := range strings.Lines(text) {
			write(strings.TrimRight(line, "\r\n"))
		}
		if err != nil || last {
			return err
		}
		time.Sleep(pollInterval)
		if run, err = control.Call(ctx, a.client, api.GetRun, run.ID.String()); err != nil {
			return err
		}
	}
	return nil
}
