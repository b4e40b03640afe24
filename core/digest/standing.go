package digest

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// overdueRun is how long a run may have been working, or waiting to start, before the report calls it unfinished. A
// frequent job nearly always has a younger one.
const overdueRun = time.Hour

// standing is what a chain means for the headline.
type standing int

// The standings, the worst first.
const (
	broken standing = iota
	// awaitsOwner is work that was cut short, and that the owner can continue.
	awaitsOwner
	// unfinished is work that was due and has not been done, though nothing failed.
	unfinished
	fine
)

func standingOf(chain runChain, now time.Time) standing {
	run, status := chain.last(), chain.outcome.Status
	isCancelledFollowUp := status == core.RunStopped && run.Cause == core.ByFollowUp && run.Started.IsZero()
	waitsForItsHours := status == core.RunQueued && run.Cause.Rules().WithinHours
	switch {
	case status == core.RunFailed || status == core.RunMissed || status == core.RunInterrupted || run.IsSkippedStep():
		return broken
	case run.CanContinue():
		return awaitsOwner
	case status == core.RunDone || run.HadNothingToDo() || isCancelledFollowUp || waitsForItsHours:
		return fine
	case status.HasEnded() || status == core.RunQueued && run.Continues != 0:
		return unfinished
	case now.Sub(cmp.Or(chain.runs[0].Started, run.Created)) > overdueRun:
		return unfinished
	}
	return fine
}

// outcomeOf gives the run that says how a chain ended. That is its last run or, if that is a resumption which was
// skipped, the run that was cut short.
func (b *builder) outcomeOf(run core.Run) core.Run {
	for run.IsSkippedResumption() {
		earlier, found := b.tx.Runs().Get(run.Continues)
		if !found || earlier.Status == core.RunDone {
			break
		}
		run = earlier
	}
	return run
}
