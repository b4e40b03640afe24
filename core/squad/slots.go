package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/txn"
)

// ClaimSlots deals with the slots of a job that have come, and returns the instant up to which
// they are now claimed. The claim and the run commit together, so a slot never gives two runs.
func ClaimSlots(tx *txn.Tx, job *core.Job) time.Time {
	state := tx.JobState(job.Name)
	if state.Claimed.IsZero() {
		// The job's state was damaged. Only a slot that has just come is known not to have run.
		state.Claimed = tx.Now.Add(-time.Minute)
	}
	due := scheduler.Review(job.Schedule, state.Claimed, tx.Now, job.CatchUp)
	whyMissed := core.Say("missed.away")
	if !state.Absent.IsZero() && due.LastMissed.After(state.Absent) {
		whyMissed = core.Say("missed.absent")
	}
	state.Claimed, state.Absent = due.Claimed, time.Time{}
	tx.JobStates().Put(state)
	if due.Missed > 0 {
		recordMissed(tx, Trigger{Cause: core.BySchedule, Job: job, Slot: due.LastMissed}, due.Missed, whyMissed)
	}
	if !due.Run.IsZero() {
		cause := core.BySchedule
		if due.Late {
			cause = core.ByCatchUp
		}
		beginSlot(tx, Trigger{Cause: cause, Job: job, Slot: due.Run})
	}
	return due.Claimed
}

// recordMissed stores one ended run for all the slots that passed while the daemon was down or the job absent.
func recordMissed(tx *txn.Tx, last Trigger, count int, why core.Phrase) {
	run := firstRun(tx, last)
	if count > 1 {
		run.Slots = count
	}
	ending := core.Ending{Status: core.RunMissed, Reason: why}
	if tx.Pause().Get().Covers(run.Job) {
		ending = core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.paused")}
	}
	End(tx, tx.AddRun(run), ending)
}

func beginSlot(tx *txn.Tx, trigger Trigger) {
	job := trigger.Job
	if job.CatchUp {
		skipOutdated(tx, job)
	}
	if admission.HasUnattendedSquad(tx, job.Name) {
		skipped := core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.still_running")}
		End(tx, tx.AddRun(firstRun(tx, trigger)), skipped)
		return
	}
	Begin(tx, trigger)
}

// skipOutdated ends a job's waits for a usage limit, a machine or a profile. A job with catch_up has no window that
// would end them, so its next slot does.
func skipOutdated(tx *txn.Tx, job *core.Job) {
	for _, run := range core.Page(tx.Runs().In(core.UnfinishedRunsOfJob(job.Name)), 0, BatchSize) {
		if run.Status != core.RunQueued || run.Parent != 0 || run.IsForLater(tx.Now) {
			continue
		}
		kept, err := definition.Of(tx, run)
		_, hasProfile := tx.Config.Agents[run.Agent]
		if err != nil || !hasProfile || run.Cause == core.ByReset || admission.WaitsForHost(tx, run, kept) {
			End(tx, run, core.Ending{Status: core.RunSkipped, Reason: core.Say("skip.replaced")})
		}
	}
}
