// Package retention removes what is old, so that the data folder stays bounded in size. The diary, the ledger
// and whatever is still open never expire.
package retention

import (
	"iter"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// batchSize bounds what one transaction removes of each kind.
const batchSize = 25

// ExpireRecords removes the history from before an instant, as far as a report has covered it.
func ExpireRecords(store core.Store, before time.Time) error {
	reported, err := core.Read(store, reportedUntil)
	if err != nil {
		return err
	}
	if reported.Before(before) {
		before = reported
	}
	for _, expire := range []func(*core.Tx, time.Time) int{events, runs, notes, reports, tasks, mail} {
		for removed := batchSize; removed == batchSize; {
			if err := store.Update(func(tx *core.Tx) error {
				removed = expire(tx, before)
				return nil
			}); err != nil {
				return err
			}
		}
	}
	return expireDefinitions(store)
}

// reportedUntil is the instant before which everything is in a report, or zero if there is no report yet. An event
// that was committed while the latest report was being built can be a little older than that report, and is not
// in it.
func reportedUntil(tx *core.Tx) time.Time {
	latest, found := core.First(tx.Reports().Newest())
	if !found {
		return time.Time{}
	}
	unreported, _ := core.First(tx.Journal().After(latest.LastEvent))
	return core.Earliest(latest.At, unreported.At)
}

// sweep offers records to remove, oldest first, for as long as they were made before an instant and the batch is
// not full. remove reports whether it removed the record.
func sweep[V any](records iter.Seq[V], made func(V) time.Time, before time.Time, remove func(V) bool) (removed int) {
	for record := range records {
		if removed == batchSize || !made(record).Before(before) {
			break
		}
		if remove(record) {
			removed++
		}
	}
	return removed
}

func events(tx *core.Tx, before time.Time) int {
	latest, _ := core.First(tx.Reports().Newest())
	return sweep(tx.Journal().All(), func(e core.Event) time.Time { return e.At }, before, func(e core.Event) bool {
		if e.ID > latest.LastEvent {
			return false
		}
		tx.Journal().Delete(e.ID)
		return true
	})
}

// runs removes a run, after its requests, once its whole squad ended before the instant. Requests
// count toward the batch, since one run can have any number.
func runs(tx *core.Tx, before time.Time) (removed int) {
	for run := range tx.Runs().All() {
		if removed == batchSize || !run.Created.Before(before) {
			break
		}
		if !squadEndedBefore(tx, run.Squad, before) {
			continue
		}
		for request := range tx.Requests().In(core.RequestsOfRun(run.ID)) {
			tx.Requests().Delete(request.ID)
			removed++
			if removed == batchSize {
				return removed
			}
		}
		tx.Runs().Delete(run.ID)
		removed++
	}
	return removed
}

func squadEndedBefore(tx *core.Tx, squad core.RunID, before time.Time) bool {
	for member := range tx.Runs().In(core.RunsOfSquad(squad)) {
		if !member.Status.HasEnded() || !member.Ended.Before(before) {
			return false
		}
	}
	return true
}

// notes keeps the latest notes of each job, however rarely the job runs.
func notes(tx *core.Tx, before time.Time) int {
	return sweep(tx.Notes().All(), func(n core.Notes) time.Time { return n.At }, before, func(n core.Notes) bool {
		if last, _ := core.First(tx.Notes().NewestIn(core.NotesOfJob(n.Job))); last.Run == n.Run {
			return false
		}
		tx.Notes().Delete(n.Run)
		return true
	})
}

// reports keeps the latest report, which says where the next one begins.
func reports(tx *core.Tx, before time.Time) int {
	latest, _ := core.First(tx.Reports().Newest())
	return sweep(tx.Reports().All(), func(r core.Report) time.Time { return r.At }, before, func(r core.Report) bool {
		if r.ID == latest.ID {
			return false
		}
		tx.Reports().Delete(r.ID)
		return true
	})
}

func tasks(tx *core.Tx, before time.Time) int {
	return sweep(tx.Tasks().All(), func(t core.Task) time.Time { return t.Opened }, before, func(t core.Task) bool {
		if t.IsOpen() || !t.Closed.Before(before) {
			return false
		}
		tx.Tasks().Delete(t.ID)
		return true
	})
}

func mail(tx *core.Tx, before time.Time) int {
	return sweep(tx.Mail().All(), func(m core.Mail) time.Time { return m.Sent }, before, func(m core.Mail) bool {
		if m.Taken.IsZero() || !m.Taken.Before(before) {
			return false
		}
		tx.Mail().Delete(m.ID)
		return true
	})
}
