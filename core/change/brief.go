package change

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// A brief lists at most maxWaiting and maxRejected changes, the latter from among the job's newest maxSearched, and
// maxFiles files of each.
const (
	maxWaiting  = 20
	maxRejected = 15
	maxSearched = 100
	maxFiles    = 5
)

// ForBrief lists a job's waiting, proposed, discarded and undone changes, newest first, without the run's own.
func ForBrief(tx *txn.Tx, run core.Run) (past []core.PastChange) {
	waiting, rejected := 0, 0
	for _, change := range core.Page(tx.Changes().NewestIn(core.ChangesOfJob(run.Job)), 0, maxSearched) {
		switch {
		case change.ID == run.Change || change.HasLanded() || change.Revision.IsEmpty():
			continue
		case change.IsOpen() && waiting < maxWaiting:
			waiting++
		case !change.IsOpen() && rejected < maxRejected:
			rejected++
		default:
			continue
		}
		past = append(past, Past(change))
	}
	return past
}

// Past is a change as a brief gives it.
func Past(change core.Change) core.PastChange {
	past := core.PastChange{ID: change.ID, Status: change.Status, Subject: change.Subject, Note: change.Note}
	for _, file := range change.Revision.Files[:min(len(change.Revision.Files), maxFiles)] {
		past.Files = append(past.Files, file.Path)
	}
	return past
}
