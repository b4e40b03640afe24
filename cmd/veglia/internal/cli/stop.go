package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
)

type pauseResult struct {
	Job    string `json:"job,omitempty"`
	Paused bool   `json:"paused"`
}

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause [JOB]", Short: "Start nothing new, or nothing of one job; what is at work goes on",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			job, done := optional(args), core.Say("cli.paused")
			if err := a.client.Pause(ctx, job); err != nil {
				return err
			}
			if job != "" {
				done = core.Say("cli.job_paused").With("Job", job)
			}
			return a.confirm(pauseResult{job, true}, done)
		}),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "resume [JOB]", Short: "End a pause", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			job := optional(args)
			pause, err := a.client.Resume(ctx, job)
			if err != nil {
				return err
			}
			return a.show(pauseResult{job, pause.All}, func() {
				a.say(core.Say("cli.resumed"))
				if len(pause.Jobs) > 0 {
					a.say(core.Say("cli.paused_jobs").With("Jobs", strings.Join(pause.Jobs, ", ")))
				}
			})
		}),
	}
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop RUN", Short: "End a run and all under it, or cancel a queued one; a job's name will do",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			stopped, err := a.client.Stop(ctx, args[0])
			if err != nil {
				return err
			}
			return a.showStopped(stopped, core.Say("cli.stopped"))
		}),
	}
}

func (a *app) stopAllCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stopall", Short: "Pause, end every run, and return once their processes are gone", Args: cobra.NoArgs,
		RunE: a.calling(func(ctx context.Context, _ []string) error {
			stopped, err := a.client.StopAll(ctx)
			if err != nil {
				return err
			}
			return a.showStopped(stopped, core.Say("cli.stopped_all"))
		}),
	}
}

// showStopped fails unless every process is known to be gone.
func (a *app) showStopped(stopped control.Stopped, done core.Phrase) error {
	if len(stopped.Unconfirmed) == 0 {
		return a.confirm(stopped, done.Counting(stopped.Runs))
	}
	if err := a.show(stopped, func() {}); err != nil {
		return err
	}
	return core.Say("cli.unconfirmed").With("Hosts", strings.Join(stopped.Unconfirmed, ", "))
}
