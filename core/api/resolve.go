package api

import (
	"iter"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/literal"
)

// allJobs is a word that an owner may type where leaving out the job means all of them.
const allJobs = "all"

// jobName gives the name of the job that was typed. No text gives "", which means all jobs. A job that has left the
// config is still known while it has runs or a pause.
func (tx *opTx) jobName(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	job, err := tx.Config.FindJob(typed)
	if err == nil {
		return job.Name, nil
	}
	if last, hasRun := core.First(tx.runsOf(typed)); hasRun {
		return last.Job, nil
	}
	if tx.Pause().Get().Names(typed) {
		return typed, nil
	}
	return "", err
}

// meansAllJobs reports whether the word "all" was typed and no job has that name.
func (tx *opTx) meansAllJobs(typed string) bool {
	if !strings.EqualFold(typed, allJobs) {
		return false
	}
	_, err := tx.jobName(typed)
	return err != nil
}

// jobOrAll is jobName for a list or a pause, where the owner may also type the word for all jobs.
func (tx *opTx) jobOrAll(typed string) (string, error) {
	if tx.meansAllJobs(typed) {
		return "", nil
	}
	return tx.jobName(typed)
}

// runsOf lists the runs of a job, or of all when job is empty, newest first.
func (tx *opTx) runsOf(job string) iter.Seq[core.Run] {
	if job == "" {
		return tx.Runs().Newest()
	}
	return tx.Runs().NewestIn(core.RunsOfJob(job))
}

// findRun gives the run whose number was typed. Any other text is a job, no text is any job, and choose says
// which run that means.
func (tx *opTx) findRun(typed string, choose func(job string) (core.Run, error)) (core.Run, error) {
	if id, isNumber := core.ParseNumber[core.RunID](typed); isNumber {
		return tx.Run(id)
	}
	job, err := tx.jobName(typed)
	if err != nil {
		return core.Run{}, err
	}
	return choose(job)
}

// runToShow finds the run to show or to continue. A job's name means its live run, or else its last run that
// started, or else its newest. It never means a child.
func (tx *opTx) runToShow(typed string) (core.Run, error) {
	return tx.findRun(typed, func(job string) (core.Run, error) {
		if run, found := core.First(where(tx.Runs().NewestIn(core.LiveRuns), isLeaderOf(job))); found {
			return run, nil
		}
		var newest core.Run
		for run := range where(tx.runsOf(job), isLeaderOf(job)) {
			if !run.Started.IsZero() {
				return run, nil
			}
			if newest.ID == 0 {
				newest = run
			}
		}
		if newest.ID == 0 {
			return newest, core.Say("error.no_runs")
		}
		return newest, nil
	})
}

// runToStop finds the run to stop. A job's name means its live run, or else its next queued one, and a follow-up
// that is not yet due only when there is no other. With no job, exactly one squad must be live or queued.
func (tx *opTx) runToStop(typed string) (core.Run, error) {
	if tx.meansAllJobs(typed) {
		// Stopping one squad would leave the owner believing that nothing more can start.
		return core.Run{}, core.Say("error.stop_all")
	}
	return tx.findRun(typed, func(job string) (core.Run, error) {
		var live, queued, followUps []core.Run
		for _, run := range tx.unfinishedLeaders(job) {
			switch {
			case run.Status.IsLive():
				live = append(live, run)
			case run.IsForLater(tx.Now):
				followUps = append(followUps, run)
			default:
				queued = append(queued, run)
			}
		}
		candidates := slices.Concat(live, queued)
		if job != "" {
			candidates = append(candidates, followUps...)
		}
		switch {
		case len(candidates) == 0:
			return core.Run{}, core.Say("error.nothing_to_stop")
		case len(candidates) > 1 && job == "":
			return core.Run{}, WhichRunError{recordsOf(candidates, tx.runRecord)}
		}
		return candidates[0], nil
	})
}

// unfinishedLeaders lists the live and queued runs that pass isLeaderOf.
func (tx *opTx) unfinishedLeaders(job string) (runs []core.Run) {
	indexes := []core.Index[core.Run]{core.UnfinishedRunsOfJob(job)}
	if job == "" {
		indexes = []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns}
	}
	for _, index := range indexes {
		runs = slices.AppendSeq(runs, where(tx.Runs().In(index), isLeaderOf(job)))
	}
	return runs
}

// isLeaderOf returns a test for the runs of a job, or of any job when job is empty, that are not children.
func isLeaderOf(job string) func(core.Run) bool {
	return func(run core.Run) bool {
		return run.Parent == 0 && run.Job != "" && (job == "" || core.SameName(run.Job, job))
	}
}

// WhichRunError says that what was typed could mean any of several runs. Nothing was done.
type WhichRunError struct{ Runs []Run }

func (e WhichRunError) Error() string { return e.Unwrap().Error() }

// Unwrap gives the phrase, for a front end that offers no choice.
func (e WhichRunError) Unwrap() error { return core.Say("error.which_run").Counting(len(e.Runs)) }

// changeToShow finds the change to show. Text that is no number means the newest that waits, or else the newest, of a
// job or of all.
func (tx *opTx) changeToShow(ref ChangeRef) (core.Change, error) {
	if id, isNumber := core.ParseNumber[core.ChangeID](ref.ID); isNumber {
		change, err := changes.Find(tx.Tx, id)
		if err == nil && !strings.HasPrefix(change.Revision.Tip(), ref.Revision) {
			err = ErrRevised.With("Change", id.String())
		}
		return change, err
	}
	job, err := tx.jobOrAll(ref.ID)
	if err != nil {
		return core.Change{}, err
	}
	isOfJob := func(change core.Change) bool { return job == "" || core.SameName(change.Job, job) }
	if change, found := core.First(where(tx.Changes().NewestIn(core.WaitingChanges), isOfJob)); found {
		return change, nil
	}
	if change, found := core.First(tx.changesOf(job, 0)); found {
		return change, nil
	}
	return core.Change{}, core.Say("changes.none")
}

func (tx *opTx) findRequest(typed string) (core.Request, error) {
	request, found := tx.Requests().Get(core.ParseRequestID(typed))
	if !found {
		return request, core.Say("error.no_request").With("ID", shortened(typed))
	}
	return request, nil
}

// parseID reads the number of a task, a grant, a change or a report.
func parseID[ID ~uint64](typed string) (ID, error) {
	id, isNumber := core.ParseNumber[ID](typed)
	if !isNumber {
		return 0, core.Say("error.bad_id").With("Text", shortened(typed))
	}
	return id, nil
}

// shortened is typed text as an error repeats it.
func shortened(typed string) string { return literal.Line(typed, 40) }
