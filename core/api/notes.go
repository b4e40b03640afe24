package api

import (
	"cmp"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// GetNotes gives the whole notes of the run whose number was typed, or else the latest of a job or of any job.
	GetNotes = query("notes", OwnerAndAssistant, getNotes)

	notesOps = []Operation{GetNotes}
)

// Notes are a run's own account of its work, joined with that of the runs which it continues.
type Notes struct {
	Run core.RunID `json:"run,string"`
	Job string     `json:"job"`
	// Step is the run's name in a team.
	Step     string     `json:"step,omitempty"`
	At       time.Time  `json:"at"`
	InBrief  string     `json:"in_brief"`
	ToDecide []string   `json:"to_decide"`
	ToCheck  []string   `json:"to_check"`
	Fixed    []core.Fix `json:"fixed"`
	Details  string     `json:"details"`
	// Earlier is the run with the job's notes before these.
	Earlier core.RunID `json:"earlier,string,omitempty"`
}

// Markdown gives all the parts, under headings in a language.
func (n Notes) Markdown(printer locales.Printer) string {
	return strings.TrimSpace(runner.NotesText(core.NoteParts{
		InBrief: n.InBrief, ToDecide: n.ToDecide, ToCheck: n.ToCheck, Fixed: n.Fixed, Details: n.Details,
	}, printer))
}

func getNotes(tx *opTx, typed string) (Notes, error) {
	notes, err := tx.findNotes(typed)
	if err != nil {
		return Notes{}, err
	}
	run, _ := tx.Runs().Get(notes.Run)
	run.ID = notes.Run
	joined := memory.WithPredecessors(tx.Tx, run)
	earlier, _ := memory.NotesBefore(tx.Tx, notes.Job, joined[len(joined)-1].ID)
	record := Notes{
		Run: notes.Run, Job: notes.Job, At: notes.At, InBrief: notes.InBrief, Details: notes.Details,
		ToDecide: append([]string{}, notes.ToDecide...), ToCheck: append([]string{}, notes.ToCheck...),
		Fixed: append([]core.Fix{}, notes.Fixed...), Earlier: earlier.Run,
	}
	if run.Name != run.Job {
		record.Step = run.Name
	}
	return record, nil
}

func (tx *opTx) findNotes(typed string) (core.Notes, error) {
	if id, isNumber := core.ParseNumber[core.RunID](typed); isNumber {
		run, err := tx.Run(id)
		// A job's last notes outlast their run.
		run.ID = id
		if notes := memory.NotesOf(tx.Tx, run); !notes.IsEmpty() {
			return notes, nil
		}
		return core.Notes{}, cmp.Or[error](err, core.Say("notes.none_of_run").With("Run", id.String()))
	}
	job, err := tx.jobOrAll(typed)
	if err != nil {
		return core.Notes{}, err
	}
	notes, found := memory.NotesBefore(tx.Tx, job, 0)
	switch {
	case found:
		return notes, nil
	case job == "":
		return notes, core.Say("notes.none")
	}
	return notes, core.Say("notes.none_of_job").With("Job", job)
}
