// Package squad is the life of runs: how a squad begins, what a run is given when it starts, and
// what follows when it ends.
package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/txn"
)

// newRun is a queued run of one of a job's steps, not yet stored.
func newRun(tx *txn.Tx, job *core.Job, cause core.Cause, step int) core.Run {
	return core.Run{
		Job: job.Name, Cause: cause, Status: core.RunQueued, Created: tx.Now,
		Step: step, Name: job.Steps[step].Name, Agent: job.Steps[step].Agent, Model: job.Steps[step].Model,
		NotAfter: windowEnd(job, tx.Now),
	}
}

func windowEnd(job *core.Job, from time.Time) time.Time {
	if job.CatchUp {
		return time.Time{}
	}
	return from.Add(job.Window)
}

// wholeJob is the first run of a squad that goes through all of a job's steps.
func wholeJob(tx *txn.Tx, job *core.Job, cause core.Cause, slot time.Time) core.Run {
	run := newRun(tx, job, cause, 0)
	if len(job.Steps) > 1 {
		run.Steps = len(job.Steps)
	}
	if run.Slot = slot; !slot.IsZero() {
		run.NotAfter = windowEnd(job, slot)
	}
	return run
}

// ClaimSlots deals with the slots of a job that have come, and returns the instant up to which
// they are now claimed. The claim and the run commit together, so a slot never gives two runs.
func ClaimSlots(tx *txn.Tx, job *core.Job) time.Time {
	state := tx.JobState(job.Name)
	due := scheduler.Review(job.Schedule, state.Claimed, tx.Now, job.CatchUp)
	state.Claimed = due.Claimed
	tx.JobStates().Put(state)

	if due.Missed > 0 {
		missed := wholeJob(tx, job, core.BySchedule, due.LastMissed)
		if due.Missed > 1 {
			missed.Slots = due.Missed
		}
		ending := core.Ending{Status: core.RunMissed, Reason: core.Say("missed.away")}
		if tx.Pause().Get().Covers(job.Name) {
			ending = core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.paused")}
		}
		End(tx, tx.AddRun(missed), ending)
	}
	if !due.Run.IsZero() {
		cause := core.BySchedule
		if due.Late {
			cause = core.ByCatchUp
		}
		beginSlot(tx, job, wholeJob(tx, job, cause, due.Run))
	}
	return due.Claimed
}

func beginSlot(tx *txn.Tx, job *core.Job, run core.Run) {
	for waiting := range tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)) {
		// With catch_up there is no window, so a wait is ended by the next slot instead.
		outdated := job.CatchUp && waiting.Parent == 0 && (waiting.Cause == core.ByReset || waiting.Reason.Is(admission.HostAway))
		if waiting.Status == core.RunQueued && outdated {
			End(tx, waiting, core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.replaced")})
		}
	}
	if admission.IsAtWork(tx, job.Name) {
		End(tx, tx.AddRun(run), core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.still_running")})
		return
	}
	begin(tx, run)
}

// begin queues a whole job, and with it the unscheduled jobs that come after it.
func begin(tx *txn.Tx, run core.Run) core.Run {
	run = tx.AddRun(run)
	for _, follower := range tx.Config.Followers(run.Job) {
		if follower.Schedule != nil || !admission.IsOurs(tx.Config, follower) {
			continue
		}
		switch {
		case admission.IsAtWork(tx, follower.Name):
		case run.Slot.IsZero():
			begin(tx, wholeJob(tx, follower, core.ByAfter, time.Time{}))
		// One that waits for several jobs runs once a night, not once for each of them.
		case len(follower.After) == 1 || !hasFollowedTonight(tx, follower):
			begin(tx, wholeJob(tx, follower, core.ByAfter, tx.Now))
		}
	}
	return run
}

// hasFollowedTonight leaves out what the owner started by hand, which must not cost the job its night.
func hasFollowedTonight(tx *txn.Tx, follower *core.Job) bool {
	for run := range tx.Runs().NewestIn(core.RunsOfJob(follower.Name)) {
		if tx.Now.Sub(run.Created) >= admission.NightLength {
			break
		}
		if run.Cause == core.ByAfter && !run.Slot.IsZero() {
			return true
		}
	}
	return false
}

// checkMayBegin gives the owner at once the answer that the gate would give later.
func checkMayBegin(tx *txn.Tx, job *core.Job) error {
	pause := tx.Pause().Get()
	switch {
	case pause.All:
		return core.Say("error.paused")
	case pause.Covers(job.Name):
		return core.Say("error.job_paused").With("Job", job.Name)
	case !admission.IsOurs(tx.Config, job):
		return core.Say("error.other_host").With("Job", job.Name).With("Host", job.Hosts[0])
	}
	return nil
}

// BeginByHand queues a job now, unattended.
func BeginByHand(tx *txn.Tx, by core.Actor, job *core.Job) (core.Run, error) {
	if err := checkMayBegin(tx, job); err != nil {
		return core.Run{}, err
	}
	if admission.IsAtWork(tx, job.Name) {
		return core.Run{}, core.Say("error.still_running").With("Job", job.Name)
	}
	if first := job.Steps[0]; first.Prompt == "" && len(first.Commands) == 0 {
		return core.Run{}, core.Say("error.no_prompt").With("Job", job.Name)
	}
	run := wholeJob(tx, job, core.ByHand, time.Time{})
	run.Origin = by.Chat
	return begin(tx, run), nil
}

// BeginAsk queues an attended squad with the first of a job's agents that is a model.
func BeginAsk(tx *txn.Tx, by core.Actor, job *core.Job, params core.RunParams) (core.Run, error) {
	step := ModelStep(tx, job)
	if step < 0 {
		return core.Run{}, core.Say("error.shell_job").With("Job", job.Name)
	}
	return beginAttended(tx, by, job, newRun(tx, job, core.ByAsk, step), params)
}

// ModelStep is the position of a job's first step that can be talked to, or -1.
func ModelStep(tx *txn.Tx, job *core.Job) int {
	return slices.IndexFunc(job.Steps, func(step core.Step) bool { return !tx.Config.RunsCommands(step.Agent) })
}

// BeginReply queues an attended squad that goes on with a run's conversation.
func BeginReply(tx *txn.Tx, by core.Actor, to core.Run, params core.RunParams) (core.Run, error) {
	job, err := jobOf(tx, to)
	if err != nil {
		return core.Run{}, err
	}
	if to.Session == "" || to.Parent != 0 {
		return core.Run{}, core.Say("error.no_conversation")
	}
	run := newRun(tx, job, core.ByReply, to.Step)
	run.Agent, run.Model, run.Host, run.Session = to.Agent, to.Model, to.Host, to.Session
	return beginAttended(tx, by, job, run, params)
}

func beginAttended(tx *txn.Tx, by core.Actor, job *core.Job, run core.Run, params core.RunParams) (core.Run, error) {
	if err := checkMayBegin(tx, job); err != nil {
		return core.Run{}, err
	}
	if params.Prompt == "" && len(params.Files) == 0 {
		return core.Run{}, core.Say("error.no_text")
	}
	run.Attended, run.Origin, run.Params = true, by.Chat, params
	run = tx.AddRun(run)
	if !run.Origin.IsZero() {
		tx.PostAbout(run, core.Notice{Kind: core.ProgressNotice})
	}
	return run, nil
}

// jobOf finds a run's job, if it still has the run's step.
func jobOf(tx *txn.Tx, run core.Run) (*core.Job, error) {
	job, found := tx.Config.Job(run.Job)
	if !found || run.Step >= len(job.Steps) {
		return nil, core.Say("error.no_job").With("Job", run.Job)
	}
	return job, nil
}
