package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) jobCommands() []*cobra.Command {
	return []*cobra.Command{a.jobsCommand(), a.nextCommand(), a.runCommand()}
}

func (a *app) jobsCommand() *cobra.Command {
	command := &cobra.Command{Use: "jobs", Short: "List, show, add and change the jobs", Args: cobra.NoArgs}
	command.AddCommand(append(a.editCommands(), a.showJobCommand())...)
	count := command.Flags().UintP("count", "n", 100, "how many to list, all with --json; 0 is all")
	command.RunE = a.withClient(func(ctx context.Context, _ []string) error {
		limit := int(*count)
		if a.json && !command.Flags().Changed("count") {
			limit = 0
		}
		jobs, err := control.Call(ctx, a.client, api.ListJobs, api.Listing{Limit: limit})
		if err != nil {
			return err
		}
		err = table[api.Job]{core.Say("cli.job_columns"), core.Say("cli.no_jobs"), a.jobRow}.show(a, jobs)
		if limit > 0 && len(jobs) == limit && !command.Flags().Changed("count") {
			a.note(core.Say("cli.first_jobs").Counting(limit))
		}
		return err
	})
	return command
}

func (a *app) jobRow(job api.Job) []string {
	when, next, last := job.When(a.printer()), a.moment(job.Next), ""
	if job.Paused {
		next = a.words(core.Say("cli.job_is_paused"))
	}
	if job.LastRun != 0 {
		last = a.printer().Status(job.LastStatus)
	}
	return []string{job.Name, strings.Join(job.Agents, ", "), when, next, last}
}

func (a *app) showJobCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show JOB", Short: "Show all about a job", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			job, err := control.Call(ctx, a.client, api.ShowJob, args[0])
			if err != nil {
				return err
			}
			return a.show(job, func() { a.printJob(job) })
		}),
	}
}

func (a *app) printJob(job api.JobDetails) {
	line := func(parts ...string) {
		if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
			a.print(oneLine(strings.Join(parts, " · ")))
		}
	}
	var next string
	if job.Paused {
		next = a.words(core.Say("cli.job_is_paused"))
	} else if !job.Next.IsZero() {
		next = a.words(core.Say("chat.job_next").With("When", a.moment(job.Next)))
	}
	line(job.Name, job.When(a.printer()), next)
	line(job.Dir, strings.Join(job.Hosts, ", "))
	line(job.Fault)
	for _, step := range job.Steps {
		a.print("")
		line(step.Name, step.Agent, step.Model)
		if work := step.Prompt + strings.Join(step.Commands, "\n"); work != "" {
			a.print(indented("  ", literal.Prose(work)))
		}
		for _, sentence := range append(step.Rules, step.Sandbox) {
			line(sentence)
		}
	}
	a.print("")
	for _, fact := range job.Facts(a.printer()) {
		line(fact)
	}
	a.print("")
	if len(job.Nights) == 0 {
		a.say(core.Say("job.no_nights"))
	}
	for _, night := range job.Nights {
		run := night.Run
		line("#"+run.ID.String(), a.moment(run.At), a.printer().Status(run.Status), a.printer().Cost(night.Spent))
	}
}

func (a *app) runCommand() *cobra.Command {
	var wait bool
	command := &cobra.Command{
		Use: "run JOB", Short: "Start a job now, and return",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			started, err := control.Call(ctx, a.client, api.StartJob, args[0])
			switch {
			case err != nil:
				return err
			case wait:
				return a.showAnswer(ctx, started)
			}
			return a.showStarted(started)
		}),
	}
	command.Flags().BoolVar(&wait, "wait", false, "return only when the squad has ended, and print its result")
	return command
}

func (a *app) showStarted(started api.Started) error {
	return a.show(started, func() {
		a.say(core.Say("cli.started").With("Job", started.Job).With("Run", started.ID.String()))
		if started.Reason != "" {
			a.print(a.printer().Status(started.Status) + ": " + started.Reason)
		}
		if !started.HeldUntil.IsZero() {
			a.say(core.Say("cli.requests_held").WithTime("Until", started.HeldUntil))
		}
	})
}

func (a *app) nextCommand() *cobra.Command {
	const most = 100_000
	var from string
	var count uint
	command := &cobra.Command{
		Use: "next JOB", Short: "Print when a job fires next; needs no daemon",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.load(config.Options{}); err != nil {
				return err
			}
			after, err := time.Parse(time.RFC3339, from)
			switch {
			case from == "":
				after = time.Now()
			case err != nil:
				return usageError{core.Say("cli.bad_from").With("Text", from)}
			}
			if count == 0 || count > most {
				return usageError{core.Say("cli.bad_count").Counting(most)}
			}
			job, err := a.config.FindJob(args[0])
			if err != nil {
				return err
			}
			slots := slotsOf(job, after, int(count))
			if len(slots) == 0 {
				a.note(core.Say("cli.no_slot").With("Job", job.Name))
			}
			return a.show(slots, func() {
				for _, slot := range slots {
					a.print(slot)
				}
			})
		},
	}
	command.Flags().StringVar(&from, "from", "", "count from this `RFC3339` time (default: now)")
	command.Flags().UintVarP(&count, "count", "n", 5, "how many times to print")
	return command
}

func slotsOf(job *core.Job, after time.Time, count int) []string {
	slots := []string{}
	for job.Schedule != nil && len(slots) < count {
		if after = job.Schedule.Next(after); after.IsZero() {
			break
		}
		slots = append(slots, after.In(job.Zone).Format(time.RFC3339))
	}
	return slots
}
