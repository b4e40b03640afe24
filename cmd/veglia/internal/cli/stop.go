package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/control"
)

// pauseResult says whether Job, or all jobs when that is empty, is now paused.
type pauseResult struct {
	Job    string `json:"job,omitempty"`
	Paused bool   `json:"paused"`
}

func (a *app) stopCommands() []*cobra.Command {
	return []*cobra.Command{a.stopCommand(), a.pauseCommand(), a.resumeCommand(), a.stopAllCommand()}
}

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause [JOB]", Short: "Start nothing new, or nothing of one job; what is at work goes on",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			changed, err := control.Call(ctx, a.client, api.Pause, optional(args))
			if err != nil {
				return err
			}
			// The arguments count too, since the record is empty when the daemon is of an earlier release.
			if len(args) == 0 || changed.Paused && changed.Job == "" {
				return a.confirm(pauseResult{Paused: true}, core.Say("cli.paused"))
			}
			job := cmp.Or(changed.Job, args[0])
			return a.confirm(pauseResult{job, true}, core.Say("cli.job_paused").With("Job", job))
		}),
	}
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "resume [JOB]", Short: "End a pause, and try again what waits for a usage limit",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			changed, err := control.Call(ctx, a.client, api.Resume, optional(args))
			if err != nil {
				return err
			}
			return a.show(pauseResult{changed.Job, changed.Paused}, func() {
				a.say(core.Say("cli.resumed"))
				if changed.LiftedLimits {
					a.say(core.Say("overview.limits_lifted"))
				}
				a.printPause(changed.PauseState)
			})
		}),
	}
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop RUN", Short: "End a run and all under it, or cancel a queued one; a job's name will do",
		Args: namingRecord(cobra.ExactArgs(1)), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			stopped, err := control.Call(ctx, a.client, api.Stop, args[0])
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
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			// The stop socket comes first: a config that is gone or half written no longer names the data folder.
			err := a.connect()
			if stopper := a.stopClient(); stopper.IsListening(ctx) {
				a.client = stopper
			} else if err != nil {
				return err
			}
			stopped, err := control.Call(ctx, a.client, api.StopAll, api.None{})
			if err != nil {
				return err
			}
			return a.showStopped(stopped, core.Say("cli.stopped_all"))
		},
	}
}

func (a *app) stopClient() *control.Client {
	return control.NewClient(control.StopSocket(config.Locate(a.configFlag)))
}

// showStopped prints the result of a stop. It returns an error unless every process is known to be gone.
func (a *app) showStopped(stopped api.Stopped, done core.Phrase) error {
	if len(stopped.Unconfirmed) == 0 {
		return a.confirm(stopped, done.Counting(stopped.Count))
	}
	if err := a.show(stopped, func() {}); err != nil {
		return err
	}
	return core.Say("cli.unconfirmed").With("Hosts", strings.Join(stopped.Unconfirmed, ", "))
}
