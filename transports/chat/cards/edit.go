package cards

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
)

// The verbs of the buttons on an edit's card.
const (
	// An edit's id.
	PressConfirmEdit core.Verb = "apply"
	PressCancelEdit  core.Verb = "unapplied"
	PressUndoEdit    core.Verb = "unedit"
	// A job's name. PressTrial starts it, and PressJob shows it.
	PressTrial core.Verb = "trial"
	PressJob   core.Verb = "job"
)

var editBounds = literal.Bounds{Characters: 1500, Lines: 50}

// editCard shows an edit of the config file with what can still be done about it.
func (s *Sheet) editCard(id core.EditID) bool {
	stored, found := s.Tx.Edits().Get(id)
	if !found {
		return false
	}
	edit := api.EditRecord(s.Printer, s.Config, s.Now, stored)
	s.Fit(func() {
		s.Add(core.TextBlock(core.Heading, "✏️ "+s.Excerpt(edit.Title, 200)))
		isWaiting := edit.Status == core.EditWaiting
		// The whole of a job was shown before it was added.
		if isWaiting || edit.Kind == api.ChangesJob {
			s.codeBlock(edit.Diff, editBounds, "edit.diff", isWaiting)
		}
		if isWaiting || edit.Status == core.EditApplied {
			for _, warning := range edit.Warnings {
				s.Add(core.TextBlock(core.Line, troubleMark+" "+s.Excerpt(warning, 300)))
			}
		}
		s.Add(core.TextBlock(core.Line, edit.State))
		if !edit.Next.IsZero() {
			s.Line(core.Say("edit.next").With("When", s.When(edit.Next)))
		}
		s.EditButtons(edit)
	})
	return true
}

// EditButtons appends the buttons for what can still be done about an edit.
func (s *Sheet) EditButtons(edit api.Edit) {
	on := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: edit.ID.String()}) }
	onJob := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: edit.Job}) }
	switch {
	case edit.Status == core.EditWaiting:
		confirm := on(PressConfirmEdit)
		confirm.Label, confirm.Tone = s.Say(core.Say("edit.confirm_"+string(edit.Kind))), core.Positive
		if edit.Kind == api.RemovesJob {
			confirm.Tone = core.Negative
		}
		s.Row(confirm, on(PressCancelEdit))
	case edit.Status != core.EditApplied:
	case edit.Kind == api.RemovesJob:
		s.Row(on(PressUndoEdit))
	case edit.Kind == api.AddsJob:
		s.Row(onJob(PressTrial))
		fallthrough
	default:
		s.Row(onJob(PressJob), on(PressUndoEdit))
	}
}
