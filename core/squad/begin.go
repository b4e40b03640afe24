package squad

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// Trigger is what begins a squad. How such a squad behaves is in core.Cause.Rules.
type Trigger struct {
	Cause core.Cause
	// Job is nil for a cause whose rules have NoJob.
	Job *core.Job
	// Definition, if set, is where Job came from. Otherwise Job is from the config.
	Definition core.DefinitionID
	// Step is the step that works, when the squad is not of the whole job.
	Step int
	// Slot is the scheduled time that the squad stands for, and NotBefore the earliest that it may
	// start. The job's window counts from whichever is set, or else from now.
	Slot      time.Time
	NotBefore time.Time
	// NotAfter, if set, replaces the end of the job's window.
	NotAfter time.Time
	// Origin is the chat in which the owner began it.
	Origin core.Address
	Params core.RunParams
	// Conversation, if set, replaces the step's agent.
	Conversation *Conversation
	// Change is the one to go on with, if it is still open when the squad starts.
	Change core.ChangeID
	// FollowUps counts the follow-ups in a row, this one included.
	FollowUps int
}

// Conversation is an agent, on a machine, with the session to resume if there is one.
type Conversation struct{ Agent, Model, Host, Session string }

// Begin queues the first run of a squad. Every squad begins here, whatever its trigger. Admission
// then decides when it starts.
func Begin(tx *txn.Tx, trigger Trigger) core.Run {
	if trigger.Job != nil && trigger.Definition == "" {
		trigger.Definition = definition.Keep(tx, trigger.Job)
	}
	run := tx.AddRun(firstRun(tx, trigger))
	if run.Attended && !run.Origin.IsZero() {
		tx.PostAbout(run, core.Notice{Kind: core.ProgressNotice})
	}
	if trigger.Cause.Rules().WholeJob {
		beginFollowers(tx, run, leftover{})
	}
	return run
}

func firstRun(tx *txn.Tx, trigger Trigger) core.Run {
	rules := trigger.Cause.Rules()
	run := newRun(tx, trigger.Cause, core.Run{
		Definition: trigger.Definition, Attended: rules.Attended, Origin: trigger.Origin,
		Slot: trigger.Slot, NotAfter: trigger.NotAfter, FollowUps: trigger.FollowUps, Change: trigger.Change,
	})
	run.Params = trigger.Params
	if !trigger.NotBefore.IsZero() {
		run.NotBefore, run.Reason = trigger.NotBefore, core.Say("wait.follow_up").WithTime("Until", trigger.NotBefore)
	}
	if job := trigger.Job; job != nil {
		run.Job = job.Name
		setStep(&run, job, trigger.Step)
		if rules.WholeJob && len(job.Steps) > 1 {
			run.Steps = len(job.Steps)
		}
		if !rules.NoWindow && run.NotAfter.IsZero() {
			run.NotAfter = windowEnd(job, cmp.Or(trigger.Slot, trigger.NotBefore, tx.Now))
		}
	}
	if c := trigger.Conversation; c != nil {
		run.Agent, run.Model, run.Host, run.Session = c.Agent, c.Model, c.Host, c.Session
	}
	return run
}
