// Package memory carries what matters from one night to the next: notes, decisions and tickets.
package memory

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

const (
	// maxDecisions bounds the "to decide" items that one run can put on the owner's list.
	maxDecisions = 20
	// historyDepth is how many notes a search reads, and historyHits how many it returns.
	historyDepth = 2000
	historyHits  = 10
)

// SaveNotes replaces a run's notes and keeps its decisions in step: a new item opens one, unless
// the job already has it open, and one that the run took back before any report is removed.
func SaveNotes(s *scene.Scene, run core.Run, parts core.NoteParts) error {
	if len(parts.ToDecide) > maxDecisions {
		return core.Say("error.many_decisions").Counting(maxDecisions)
	}
	before := NotesOf(s, run)
	s.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, At: s.Now, NoteParts: parts})

	for task := range s.Tasks().In(core.OpenTasksOfJob(run.Job)) {
		untouched := task.Kind == core.DecisionTask && task.Run == run.ID && task.Nights == 0 && task.Choice == ""
		if untouched && !holds(parts.ToDecide, task.Title) {
			s.Tasks().Delete(task.ID)
		}
	}
	for _, item := range parts.ToDecide {
		if strings.TrimSpace(item) != "" && !holds(before.ToDecide, item) {
			openOnce(s, core.Task{Kind: core.DecisionTask, Job: run.Job, Run: run.ID, Title: item})
		}
	}
	return nil
}

func holds(items []string, item string) bool {
	return slices.ContainsFunc(items, func(other string) bool { return sameWords(other, item) })
}

// Lineage is a run and those that it continues, newest first. To their agent they are one piece of work.
func Lineage(s *scene.Scene, run core.Run) (runs []core.Run) {
	for found := true; found; run, found = s.Runs().Get(run.Continues) {
		runs = append(runs, run)
	}
	return runs
}

// NotesOf are the latest notes in a run's lineage. They are empty when there are none.
func NotesOf(s *scene.Scene, run core.Run) core.Notes {
	for _, self := range Lineage(s, run) {
		if notes, found := s.Notes().Get(self.ID); found {
			return notes
		}
	}
	return core.Notes{}
}

// PreviousNotes are the newest that a run leading another of the job's squads wrote.
func PreviousNotes(s *scene.Scene, reader core.Run) (core.Notes, bool) {
	for notes := range s.Notes().NewestIn(core.NotesOfJob(reader.Job)) {
		if run, _ := s.Runs().Get(notes.Run); run.Parent == 0 && run.Squad != reader.Squad && !notes.IsEmpty() {
			return notes, true
		}
	}
	return core.Notes{}, false
}

// Search finds the newest notes that hold every word of a query, in one job or in all.
func Search(s *scene.Scene, call core.HistoryCall) (hits []core.Notes) {
	listing := s.Notes().Newest()
	if call.Job != "" {
		listing = s.Notes().NewestIn(core.NotesOfJob(call.Job))
	}
	words := strings.Fields(strings.ToLower(call.Query))
	read := 0
	for notes := range listing {
		text := strings.ToLower(Text(notes.NoteParts))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			hits = append(hits, notes)
		}
		if read++; read == historyDepth || len(hits) == historyHits {
			break
		}
	}
	return hits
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
