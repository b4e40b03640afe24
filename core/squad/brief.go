package squad

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/admission"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

func brief(tx *txn.Tx, job *core.Job, run core.Run) core.Brief {
	brief := core.Brief{
		Now: tx.Now.In(job.Zone), Attended: run.Attended, ApprovalTimeout: job.ApprovalTimeout,
		Common: tx.Config.Brief, Child: run.Parent != 0, Handover: handover(tx, run),
		MailTo: mailbox.Recipients(tx, job, run),
	}
	if brief.Child {
		return brief
	}
	state := tx.JobState(job.Name)
	brief.Step, brief.Steps, brief.HandOff = run.Step, run.Steps, run.Params.HandOff
	brief.LastCommit, brief.TakesTickets = state.Commit, run.TakesTickets()
	memory.AddTasks(tx, &brief, job.Name, state.Briefed)
	brief.Answers = lateAnswers(tx, run, state.Briefed)
	if previous, found := memory.PreviousNotes(tx, run); found {
		// A resident's new conversation has nothing else of the old one.
		if !isResident(job, run) || run.Session != "" {
			previous.Details = ""
		}
		brief.Previous = &previous
	}
	for _, id := range run.Params.Mail {
		if mail, found := tx.Mail().Get(id); found {
			brief.Mail = append(brief.Mail, mail)
		}
	}
	if !run.Attended {
		first, _ := tx.Runs().Get(run.Squad)
		brief.After, brief.Missing = awaitedResults(tx, job, first.Created)
	}
	return brief
}

// awaitedResults gives the notes that the jobs in job.After wrote in the night of a squad that was queued at an
// instant, and names those jobs that should have finished and did not.
func awaitedResults(tx *txn.Tx, job *core.Job, queued time.Time) (results []core.Notes, missing []string) {
	nightStart := queued.Add(-admission.NightLength)
	for _, other := range job.After {
		steps := lastSteps(tx, other, nightStart)
		for _, step := range steps {
			notes := memory.NotesOf(tx, step)
			if notes.IsEmpty() {
				notes = core.Notes{Run: step.ID, Job: other, At: step.Ended}
				notes.InBrief = step.Summary
			}
			if !notes.IsEmpty() {
				results = append(results, notes)
			}
		}
		finished := !admission.IsExpected(tx, other, nightStart, queued.Add(admission.NightLength))
		if len(steps) > 0 {
			last := steps[len(steps)-1]
			finished = last.Status == core.RunDone || last.HadNothingToDo()
		}
		if !finished || admission.HasUnattendedSquad(tx, other) {
			missing = append(missing, other)
		}
	}
	return results, missing
}

// lastSteps lists the last run of each step of a job's latest squad. It is empty if that squad ended before
// nightStart.
func lastSteps(tx *txn.Tx, job string, nightStart time.Time) (steps []core.Run) {
	for newest := range tx.Runs().NewestIn(core.RunsOfJob(job)) {
		if newest.Parent != 0 || newest.Started.IsZero() || newest.Attended {
			continue
		}
		if cmp.Or(newest.Ended, tx.Now).Before(nightStart) {
			return nil
		}
		for run := range tx.Runs().In(core.RunsOfSquad(newest.Squad)) {
			if run.Parent == 0 && run.ContinuedBy == 0 {
				steps = append(steps, run)
			}
		}
		break
	}
	return steps
}

func handover(tx *txn.Tx, run core.Run) *core.Handover {
	// A resumption that never started has nothing to hand over, and has told the agent nothing.
	earlier := memory.WithPredecessors(tx, run)[1:]
	at := slices.IndexFunc(earlier, func(before core.Run) bool { return !before.Started.IsZero() })
	if at < 0 {
		return nil
	}
	before, handover := earlier[at], &core.Handover{Cause: run.Cause}
	for _, request := range tx.RequestsByAge(core.RequestsOfRun(before.ID)) {
		if request.Outcome.Permits() && request.Outcome != core.Answered && !request.Performed && request.BlocksRun() {
			handover.Unknown = append(handover.Unknown, request.Action.Text())
		}
	}
	for _, allowed := range allowedLate(tx, run) {
		handover.Allowed = append(handover.Allowed, allowed.Action.Text())
	}
	if run.Session == "" {
		handover.Done, handover.Summary = run.Params.Done, before.Summary
		if notes := memory.NotesOf(tx, before); !notes.IsEmpty() {
			handover.Notes = &notes.NoteParts
		}
	}
	return handover
}
