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
	before, _ := s.Notes().Get(run.ID)
	s.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, At: s.Now, NoteParts: parts})

	for task := range s.Tasks().In(core.OpenTasksOfJob(run.Job)) {
		untouched := task.Kind == core.DecisionTask && task.Run == run.ID && task.Nights == 0 && task.Choice == ""
		if untouched && !slices.Contains(parts.ToDecide, task.Title) {
			s.Tasks().Delete(task.ID)
		}
	}
	for _, item := range parts.ToDecide {
		if strings.TrimSpace(item) != "" && !slices.Contains(before.ToDecide, item) {
			openOnce(s, core.Task{Kind: core.DecisionTask, Job: run.Job, Run: run.ID, Title: item})
		}
	}
	return nil
}

// LastNotes are the newest notes that a run leading one of the job's squads wrote.
func LastNotes(s *scene.Scene, job string) (core.Notes, bool) {
	for notes := range s.Notes().NewestIn(core.NotesOfJob(job)) {
		if run, _ := s.Runs().Get(notes.Run); run.Parent == 0 && !notes.IsEmpty() {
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
