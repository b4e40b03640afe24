package change

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// A brief lists at most maxListed changes of each status, and maxFiles files of each. It looks at the newest
// maxSearched changes that wait, and at as many of the job's others.
const (
	maxListed   = 15
	maxSearched = 200
	maxFiles    = 5
)

// ForBrief lists a job's waiting changes, and then the others that its copy may lack, newest first. A push leaves the
// local branch alone, so a pushed change is one of those. It leaves out the run's own.
func ForBrief(tx *txn.Tx, run core.Run) (past []core.PastChange) {
	counts := map[core.ChangeStatus]int{}
	for _, index := range []core.Index[core.Change]{core.WaitingChanges, core.ChangesOfJob(run.Job)} {
		for _, change := range core.Page(tx.Changes().NewestIn(index), 0, maxSearched) {
			isListed := slices.ContainsFunc(past, func(listed core.PastChange) bool { return listed.ID == change.ID })
			isLocal := change.Status == core.ChangeMerged || change.HasLanded() && change.Landed.Local != nil
			isOfUse := core.FoldName(change.Job) == core.FoldName(run.Job) && change.ID != run.Change &&
				!isLocal && !change.Revision.IsEmpty()
			if isOfUse && !isListed && counts[change.Status] < maxListed {
				counts[change.Status]++
				past = append(past, Past(change))
			}
		}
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
