// Package memory carries what matters from one night to the next: notes, decisions and tickets.
package memory

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// SaveNotes replaces a run's notes and updates its decision tasks. A new "to decide" item opens a task, unless the
// job already has that one open. The task of an item that the run has dropped is deleted, unless a report has shown
// it or the owner has answered it. Items past core.MaxDecisions are kept as things to check.
func SaveNotes(tx *txn.Tx, run core.Run, parts core.NoteParts) {
	if len(parts.ToDecide) > core.MaxDecisions {
		parts.ToCheck = slices.Concat(parts.ToDecide[core.MaxDecisions:], parts.ToCheck)
		parts.ToDecide = parts.ToDecide[:core.MaxDecisions]
	}
	before := NotesOf(tx, run)
	tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, At: tx.Now, NoteParts: parts})

	for task := range tx.Tasks().In(core.OpenTasksOfJob(run.Job)) {
		untouched := task.Kind == core.DecisionTask && task.Run == run.ID && task.Nights == 0 && task.Choice == ""
		if untouched && !hasItem(parts.ToDecide, task.Title) {
			tx.Tasks().Delete(task.ID)
		}
	}
	for _, item := range parts.ToDecide {
		if strings.TrimSpace(item) != "" && !hasItem(before.ToDecide, item) {
			openOnce(tx, core.Task{Kind: core.DecisionTask, Job: run.Job, Run: run.ID, Title: item})
		}
	}
}

func hasItem(items []string, item string) bool {
	return slices.ContainsFunc(items, func(other string) bool { return sameWords(other, item) })
}

// WithPredecessors lists a run and the runs that it continues, newest first. To their agent they are one piece of
// work.
func WithPredecessors(tx *txn.Tx, run core.Run) (runs []core.Run) {
	for found := true; found; run, found = tx.Runs().Get(run.Continues) {
		runs = append(runs, run)
	}
	return runs
}

// NotesOf joins the notes of a run and of the runs that it continues, newest first, since a resumed agent need not
// repeat itself. They are empty when there are none.
func NotesOf(tx *txn.Tx, run core.Run) (joined core.Notes) {
	for _, self := range WithPredecessors(tx, run) {
		notes, found := tx.Notes().Get(self.ID)
		switch {
		case !found:
		case joined.Run == 0:
			joined = notes
		default:
			joined.NoteParts = joined.Plus(notes.NoteParts)
		}
	}
	return joined
}

// PreviousNotes finds the newest notes from another squad of the reader's job. Children's notes do not count.
func PreviousNotes(tx *txn.Tx, reader core.Run) (core.Notes, bool) {
	isOtherSquad := func(run core.Run) bool { return run.Squad != reader.Squad }
	return firstNotes(tx, tx.Notes().NewestIn(core.NotesOfJob(reader.Job)), isOtherSquad)
}

// Text gives notes as lines, for another agent to read.
func Text(notes core.NoteParts) string {
	var lines []string
	add := func(label string, items ...string) {
		for _, item := range items {
			if item != "" {
				lines = append(lines, label+": "+item)
			}
		}
	}
	add("In brief", notes.InBrief)
	add("To decide", notes.ToDecide...)
	add("To check", notes.ToCheck...)
	for _, fix := range notes.Fixed {
		add("Fixed", fix.Symptom)
		add("Cause", fix.Cause)
		add("Commit", fix.Commit)
	}
	add("Details", notes.Details)
	return strings.Join(lines, "\n")
}

// NotesBefore finds the newest notes of a job, or of any when job is empty, that a run before the given one wrote.
// With no run it finds the newest of all. Children's notes do not count.
func NotesBefore(tx *txn.Tx, job string, before core.RunID) (core.Notes, bool) {
	before = cmp.Or(before, math.MaxInt64)
	listing := tx.Notes().Before(before)
	if job != "" {
		listing = tx.Notes().BeforeIn(core.NotesOfJob(job), before)
	}
	return firstNotes(tx, listing, func(core.Run) bool { return true })
}

// firstNotes gives the first notes of a listing that are not empty or a child's, and whose run passes a test. They are
// joined with those of the runs that it continues.
func firstNotes(tx *txn.Tx, listing iter.Seq[core.Notes], test func(core.Run) bool) (core.Notes, bool) {
	for notes := range listing {
		if run, _ := tx.Runs().Get(notes.Run); run.Parent == 0 && test(run) && !notes.IsEmpty() {
			// The run may have expired, since a job's last notes never do.
			run.ID = notes.Run
			return NotesOf(tx, run), true
		}
	}
	return core.Notes{}, false
}
