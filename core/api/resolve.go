package api

import (
	"iter"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// allJobs is a word that an owner may type where leaving out the job means all of them.
const allJobs = "all"

// jobOrAll gives the name of the job that was typed, in any case, or "" for all jobs. A job that has
// left the config is still known by its exact name while it has runs or a pause.
func (tx *opTx) jobOrAll(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	if job, found := tx.Config.JobInAnyCase(typed); found {
		return job.Name, nil
	}
	_, hasRun := core.First(tx.Runs().NewestIn(core.RunsOfJob(typed)))
	switch {
	case hasRun || slices.Contains(tx.Pause().Get().Jobs, typed):
		return typed, nil
	case strings.EqualFold(typed, allJobs):
		return "", nil
	}
	_, err := tx.Config.FindJob(typed)
	return "", err
}

// runsOf lists the runs of a job, or of all when job is empty, newest first.
func (tx *opTx) runsOf(job string) iter.Seq[core.Run] {
	if job == "" {
		return tx.Runs().Newest()
	}
	return tx.Runs().NewestIn(core.RunsOfJob(job))
}

// findRun gives the run whose number was typed. Any other text is a job, or all jobs, and choose says
// which run that means.
func (tx *opTx) findRun(typed string, choose func(job string) (core.Run, error)) (core.Run, error) {
	if id, isNumber := core.ParseNumber[core.RunID](typed); isNumber {
		return tx.Run(id)
	}
	job, err := tx.jobOrAll(typed)
	if err != nil {
		return core.Run{}, err
	}
	return choose(job)
}

// runToShow is the run to show or to go on with. A job means the last of its runs that started, which
// is the one at work if there is one, or else its newest. It never means a child.
func (tx *opTx) runToShow(typed string) (core.Run, error) {
	return tx.findRun(typed, func(job string) (core.Run, error) {
		if run, found := core.First(where(tx.Runs().NewestIn(core.LiveRuns), leads(job))); found {
			return run, nil
		}
		var newest core.Run
		for run := range where(tx.runsOf(job), leads(job)) {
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

// runToStop is the run to stop. A job means its run at work, or else the queued one that is next, and a
// follow-up only when there is no other. With no job, there must be just one squad at work or queued.
func (tx *opTx) runToStop(typed string) (core.Run, error) {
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

// unfinishedLeaders lists the live and queued runs for which leads holds.
func (tx *opTx) unfinishedLeaders(job string) (runs []core.Run) {
	indexes := []core.Index[core.Run]{core.UnfinishedRunsOfJob(job)}
	if job == "" {
		indexes = []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns}
	}
	for _, index := range indexes {
		runs = slices.AppendSeq(runs, where(tx.Runs().In(index), leads(job)))
	}
	return runs
}

// leads tests whether a run is of a job, or of any when job is empty, and is no child.
func leads(job string) func(core.Run) bool {
	return func(run core.Run) bool { return run.Parent == 0 && run.Job != "" && (job == "" || run.Job == job) }
}

// WhichRunError says that what was typed could mean any of several runs. Nothing was done.
type WhichRunError struct{ Runs []Run }

func (e WhichRunError) Error() string { return e.Unwrap().Error() }

// Unwrap gives the phrase, for a front end that offers no choice.
func (e WhichRunError) Unwrap() error { return core.Say("error.which_run").Counting(len(e.Runs)) }

func (tx *opTx) findRequest(typed string) (core.Request, error) {
	request, found := tx.Requests().Get(core.ParseRequestID(typed))
	if !found {
		return request, core.Say("error.no_request").With("ID", shortened(typed))
	}
	return request, nil
}

// parseID reads the number of a task, a grant or a report.
func parseID[ID ~uint64](typed string) (ID, error) {
	id, isNumber := core.ParseNumber[ID](typed)
	if !isNumber {
		return 0, core.Say("error.bad_id").With("Text", shortened(typed))
	}
	return id, nil
}

// shortened is typed text as an error repeats it.
func shortened(typed string) string { return literal.Line(typed, 40) }
