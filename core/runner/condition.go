package runner

import (
	"context"

	"github.com/veglia-bot/veglia/core"
)

// nothingToDo is the exit status by which a job's `if` command skips the run. Any other failure
// fails the run, so that a mistyped command does not pass for a quiet night.
const nothingToDo = 1

// checkCondition runs the job's `if` command through the shell agent, and returns nil when there
// is work to do.
func (r *run) checkCondition() error {
	shell, err := r.findProfile(r.config.Types().CommandAgent())
	if err != nil {
		return err
	}
	command := r.assignment.If
	work := core.Work{Dir: r.dir, Commands: []core.ShellCommand{{Line: command}}}
	agent, _, err := r.startAgent(shell, work.Commands, nil)
	if err != nil {
		return err
	}
	defer r.stopAgent(agent)
	result, err := agent.Work(r.ctx, work, conditionSupervisor{r})
	switch {
	case err != nil || result.Failure == "":
		return err
	case result.ExitStatus == nothingToDo:
		return &ending{Status: core.RunSkipped, Reason: core.Say("runner.nothing_to_do")}
	default:
		return failed(core.Say("runner.condition_failed").
			With("Command", r.secrets.clip(command, maxLine)).With("Detail", r.secrets.clip(result.Detail, maxDetail)))
	}
}

// conditionSupervisor supervises the `if` command. It decides and logs as the run does, but records nothing as
// the run's own work.
type conditionSupervisor struct{ run *run }

func (c conditionSupervisor) Permit(ctx context.Context, action core.Action) core.Permission {
	return c.run.decide(ctx, action).Permission
}

func (c conditionSupervisor) Observe(event core.AgentEvent) {
	c.run.Observe(core.AgentEvent{Output: event.Output})
}
