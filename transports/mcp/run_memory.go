package mcp

import (
	"errors"

	"github.com/veglia-bot/veglia/core"
)

func (t runTools) addMemory() {
	forward[notesArguments](t, "notes",
		"Save this run's report. The owner reads it on a phone in the morning, and the job's next run is given it. "+
			"Call it early, and again after each result, so that an interruption loses nothing. "+
			"A part that you send replaces that part of your last call, so send it whole. "+
			"A part that you leave out stays. "+
			"Write plainly and briefly, and claim only what you checked.")
	t.addTickets()
	forward[historyArguments](t, "history",
		"Search the notes of earlier runs. "+
			"Use it before you raise a problem or a decision, so that nothing is raised twice.")
}

type notesArguments struct {
	InBrief  string         `json:"in_brief,omitempty"`
	ToDecide []string       `json:"to_decide,omitempty"`
	ToCheck  []string       `json:"to_check,omitempty"`
	Fixed    []fixArguments `json:"fixed,omitempty"`
	Details  string         `json:"details,omitempty"`
}

func (notesArguments) descriptions() map[string]string {
	return map[string]string{
		"in_brief": "One to three sentences: what you did and what remains.",
		"to_decide": "Questions for the owner, each complete in itself and answerable with Yes or No. " +
			"The answers come in the next brief.",
		"to_check": "Things that the owner should look at, each with its link if it has one.",
		"fixed":    "Bugs that you fixed and committed in this run.",
		"details":  "Anything else worth keeping, in Markdown. The morning report leaves it out; history finds it.",
	}
}

type fixArguments struct {
	Symptom string `json:"symptom" jsonschema:"What the user suffered, in their terms."`
	Cause   string `json:"cause,omitempty" jsonschema:"Why it happened, in one sentence."`
	Commit  string `json:"commit,omitempty" jsonschema:"The hash of the commit that fixes it."`
}

func (a notesArguments) call() (core.ToolCall, error) {
	notes := core.NoteParts{InBrief: a.InBrief, ToDecide: a.ToDecide, ToCheck: a.ToCheck, Details: a.Details}
	if a.Fixed != nil {
		notes.Fixed = []core.Fix{}
	}
	for _, fix := range a.Fixed {
		notes.Fixed = append(notes.Fixed, core.Fix(fix))
	}
	if notes.IsEmpty() && notes.ToDecide == nil && notes.ToCheck == nil && notes.Fixed == nil {
		return core.ToolCall{}, errors.New("these notes are empty: give at least in_brief")
	}
	return core.ToolCall{Notes: &notes}, nil
}

type historyArguments struct {
	Query string `json:"query"`
	Job   string `json:"job,omitempty"`
}

func (historyArguments) descriptions() map[string]string {
	return map[string]string{
		"query": "A few distinctive words. Notes must hold all of them.",
		"job":   "Search only this job's notes.",
	}
}

func (a historyArguments) call() (core.ToolCall, error) {
	return core.ToolCall{History: new(core.HistoryCall(a))}, nil
}
