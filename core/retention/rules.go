package retention

import (
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// expiry says which records of each table go.
type expiry struct {
	// before is zero while there is no report, so that nothing is old.
	before time.Time
	// report is the latest one, and lastEvent the last event that it covers.
	report    core.ReportID
	lastEvent core.EventID
}

// newExpiry moves the instant back to one before which everything is in a report. An event that was committed while
// the latest report was being built can be a little older than that report, and is not in it.
func newExpiry(tx *core.Tx, before time.Time) *expiry {
	latest, found := core.First(tx.Reports().Newest())
	if !found {
		return &expiry{}
	}
	unreported, _ := core.First(tx.Journal().After(latest.LastEvent))
	if reported := core.Earliest(latest.At, unreported.At); reported.Before(before) {
		before = reported
	}
	return &expiry{before: before, report: latest.ID, lastEvent: latest.LastEvent}
}

func (e *expiry) isOld(at time.Time) bool { return at.Before(e.before) }

func (e *expiry) events() nextBatch {
	return (&sweep[core.EventID, core.Event]{
		table: (*core.Tx).Journal,
		age: func(event core.Event) (core.EventID, bool) {
			return event.ID, e.isOld(event.At) && event.ID <= e.lastEvent
		},
	}).next
}

// runs removes a run, after the records that belong to it, once its whole squad has ended and is old.
func (e *expiry) runs() nextBatch {
	// A squad's runs mostly follow each other, so its members are read once and not once for each.
	var squad core.RunID
	var squadStays bool
	return (&sweep[core.RunID, core.Run]{
		table: (*core.Tx).Runs,
		age:   func(run core.Run) (core.RunID, bool) { return run.ID, e.isOld(run.Created) },
		stays: func(tx *core.Tx, run core.Run) bool {
			if run.Squad != squad {
				squad, squadStays = run.Squad, !e.isOldSquad(tx, run.Squad)
			}
			return squadStays
		},
		dependents: dependentsOf,
	}).next
}

func (e *expiry) isOldSquad(tx *core.Tx, squad core.RunID) bool {
	for member := range tx.Runs().In(core.RunsOfSquad(squad)) {
		// A change needs its runs for as long as it is kept: they have its job and its conversation.
		_, hasChange := tx.Changes().Get(member.Change)
		if hasChange || !member.Status.HasEnded() || !e.isOld(member.Ended) {
			return false
		}
	}
	return true
}

// dependentsOf gives a run's requests and, with a squad's first run, the squad's tells and its mark as watched.
func dependentsOf(tx *core.Tx, run core.Run) iter.Seq[removal] {
	removals := slices.Collect(requestsOf(tx, run))
	tellID := func(tell core.Tell) core.TellID { return tell.ID }
	removals = slices.AppendSeq(removals, removalsOf(tx, (*core.Tx).Tells, core.TellsOfSquad(run.ID), tellID))
	if watch, found := tx.Watches().Get(run.ID); found {
		removals = append(removals, func(tx *core.Tx) { tx.Watches().Delete(watch.Squad) })
	}
	return slices.Values(removals)
}

func requestsOf(tx *core.Tx, run core.Run) iter.Seq[removal] {
	return removalsOf(tx, (*core.Tx).Requests, core.RequestsOfRun(run.ID), func(r core.Request) core.RequestID {
		return r.ID
	})
}

// removalsOf gives a removal for each record of an index.
func removalsOf[K comparable, V any](
	tx *core.Tx, table func(*core.Tx) core.Table[K, V], index core.Index[V], idOf func(V) K,
) iter.Seq[removal] {
	return func(yield func(removal) bool) {
		for record := range table(tx).In(index) {
			id := idOf(record)
			if !yield(func(tx *core.Tx) { table(tx).Delete(id) }) {
				return
			}
		}
	}
}

// notes keeps the latest notes of each job, however rarely the job runs.
func (e *expiry) notes() nextBatch {
	latest := map[core.Index[core.Notes]]core.RunID{}
	return (&sweep[core.RunID, core.Notes]{
		table: (*core.Tx).Notes,
		age:   func(notes core.Notes) (core.RunID, bool) { return notes.Run, e.isOld(notes.At) },
		stays: func(tx *core.Tx, notes core.Notes) bool {
			ofJob := core.NotesOfJob(notes.Job)
			if latest[ofJob] == 0 {
				newest, _ := core.First(tx.Notes().NewestIn(ofJob))
				latest[ofJob] = newest.Run
			}
			return notes.Run >= latest[ofJob]
		},
	}).next
}

// reports keeps the latest report, which says where the next one begins.
func (e *expiry) reports() nextBatch {
	return (&sweep[core.ReportID, core.Report]{
		table: (*core.Tx).Reports,
		age: func(report core.Report) (core.ReportID, bool) {
			return report.ID, e.isOld(report.At) && report.ID < e.report
		},
	}).next
}

func (e *expiry) tasks() nextBatch {
	return (&sweep[core.TaskID, core.Task]{
		table: (*core.Tx).Tasks,
		age:   func(task core.Task) (core.TaskID, bool) { return task.ID, e.isOld(task.Opened) },
		stays: func(_ *core.Tx, task core.Task) bool { return task.IsOpen() || !e.isOld(task.Closed) },

		dependents: commentsOn,
	}).next
}

func commentsOn(tx *core.Tx, task core.Task) iter.Seq[removal] {
	return removalsOf(tx, (*core.Tx).Comments, core.CommentsOn(task.ID), func(c core.Comment) core.CommentID {
		return c.ID
	})
}

func (e *expiry) mail() nextBatch {
	return (&sweep[core.MailID, core.Mail]{
		table: (*core.Tx).Mail,
		age:   func(mail core.Mail) (core.MailID, bool) { return mail.ID, e.isOld(mail.Sent) },
		stays: func(_ *core.Tx, mail core.Mail) bool { return mail.Taken.IsZero() || !e.isOld(mail.Taken) },
	}).next
}

func (e *expiry) edits() nextBatch {
	return (&sweep[core.EditID, core.Edit]{
		table: (*core.Tx).Edits,
		age:   func(edit core.Edit) (core.EditID, bool) { return edit.ID, e.isOld(edit.At) },
	}).next
}
