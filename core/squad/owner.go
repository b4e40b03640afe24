package squad

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// checkMayBegin refuses at once what admission would skip later, so that the owner gets the reason.
func checkMayBegin(tx *txn.Tx, job *core.Job) error {
	pause := tx.Pause().Get()
	switch {
	case pause.All:
		return core.Say("error.paused")
	case pause.Covers(job.Name):
		return core.Say("error.job_paused").With("Job", job.Name)
	case !admission.ManagesJob(tx.Config, job):
		return core.Say("error.other_host").With("Job", job.Name).With("Host", job.Hosts[0])
	}
	return nil
}

// BeginByHand queues a whole job now, unattended. If it has work that waits to be tried again, that starts instead.
func BeginByHand(tx *txn.Tx, by core.Actor, job *core.Job) (core.Run, error) {
	if err := checkMayBegin(tx, job); err != nil {
		return core.Run{}, err
	}
	if waiting, found := hurry(tx, by, job); found {
		return waiting, nil
	}
	if err := CheckByHand(tx, job); err != nil {
		return core.Run{}, err
	}
	return Begin(tx, Trigger{Cause: core.ByHand, Job: job, Origin: by.Chat}), nil
}

// CheckByHand says why the owner cannot begin a new squad of the whole job now.
func CheckByHand(tx *txn.Tx, job *core.Job) error {
	if err := checkMayBegin(tx, job); err != nil {
		return err
	}
	if admission.HasActiveSquad(tx, job.Name) {
		return core.Say("error.still_running").With("Job", job.Name)
	}
	if first := job.Steps[0]; first.Prompt == "" && len(first.Commands) == 0 && job.Fault.IsZero() {
		return core.Say("error.no_prompt").With("Job", job.Name)
	}
	return nil
}

// BeginAsk queues an attended squad with the first of a job's agents that is a model.
func BeginAsk(tx *txn.Tx, by core.Actor, job *core.Job, params core.RunParams) (core.Run, error) {
	step := ModelStep(tx.Config, job)
	if step < 0 {
		return core.Run{}, core.Say("error.shell_job").With("Job", job.Name)
	}
	return beginAttended(tx, Trigger{Cause: core.ByAsk, Job: job, Step: step, Origin: by.Chat, Params: params})
}

// ModelStep is the position of a job's first step that can be talked to, or -1.
func ModelStep(cfg *config.Config, job *core.Job) int {
	return slices.IndexFunc(job.Steps, func(step core.Step) bool { return isModelStep(cfg, step) })
}

// TakesTickets reports whether a name is that of a job with an agent that can read a ticket, and that can be started.
func TakesTickets(cfg *config.Config, name string) bool {
	job, found := cfg.Job(name)
	return found && ModelStep(cfg, job) >= 0 && admission.ManagesJob(cfg, job)
}

func isModelStep(cfg *config.Config, step core.Step) bool {
	return len(step.Commands) == 0 && !cfg.RunsCommands(step.Agent)
}

// BeginReply queues an attended squad that goes on with a run's conversation. Being a new squad, it takes the job from
// the config, unless that no longer has the run's step, or no longer works in a copy that can hold the run's open
// change.
func BeginReply(tx *txn.Tx, by core.Actor, to core.Run, params core.RunParams) (core.Run, error) {
	if !to.CanReply() {
		return core.Run{}, core.Say("error.no_conversation")
	}
	return beginReply(tx, by, to, params)
}

func beginReply(tx *txn.Tx, by core.Actor, to core.Run, params core.RunParams) (core.Run, error) {
	job, err := definition.Of(tx, to)
	if err != nil {
		return core.Run{}, err
	}
	trigger := Trigger{
		Cause: core.ByReply, Job: job, Definition: to.Definition, Step: to.Step, Origin: by.Chat, Params: params,
		Conversation: &Conversation{Agent: to.Agent, Model: to.Model, Host: to.Host, Session: to.Session},
		Change:       to.Change,
	}
	current, step := definition.Current(tx, to, job)
	left, hasChange := tx.ChangeOf(to)
	if step >= 0 && (!hasChange || !left.IsOpen() || current.Copy.Private && current.Dir == job.Dir) {
		trigger.Job, trigger.Definition, trigger.Step = current, "", step
	}
	return beginAttended(tx, trigger)
}

func beginAttended(tx *txn.Tx, trigger Trigger) (core.Run, error) {
	if err := checkMayBegin(tx, trigger.Job); err != nil {
		return core.Run{}, err
	}
	if trigger.Params.Prompt == "" && len(trigger.Params.Files) == 0 {
		return core.Run{}, core.Say("error.no_text")
	}
	return Begin(tx, trigger), nil
}

// hurry has a run of a job that waits for a usage limit, or for its next try, start now. It gives that run.
func hurry(tx *txn.Tx, by core.Actor, job *core.Job) (core.Run, bool) {
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		isLimited := tx.Now.Before(admission.LimitOn(tx, run).NextTry())
		isWaiting := run.Status == core.RunQueued && (isLimited || tx.Now.Before(run.NotBefore))
		if !isWaiting || run.Parent != 0 || run.IsForLater(tx.Now) {
			continue
		}
		if isLimited {
			liftLimitsOf(tx, tx.ProfileState(run.Agent, run.Host))
		}
		run.NotBefore, run.Reason, run.Origin = time.Time{}, core.Phrase{}, cmp.Or(by.Chat, run.Origin)
		tx.SaveRun(run)
		return run, true
	}
	return core.Run{}, false
}
