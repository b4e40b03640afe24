package cards

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// tell says whether the owner's message has been heard, and quotes its start.
func (s *Sheet) tell(id core.TellID) bool {
	const quoted = 200
	stored, found := s.Tx.Tells().Get(id)
	if !found {
		return false
	}
	told, mark := api.TellRecord(s.Tx, s.Config, s.Printer, stored), troubleMark
	switch told.Status {
	case core.TellWaiting:
		mark = Mark(core.RunQueued)
	case core.TellHeard:
		mark = Mark(core.RunDone)
	}
	s.plainLine(mark + " " + told.State)
	s.Add(core.TextBlock(core.Quote, s.Excerpt(told.Text, quoted)))
	if told.CanRetell {
		s.Row(s.Button(core.Press{Verb: core.PressRetell, Target: id.String()}))
	}
	return true
}

// LiveButtons gives a button for each verb that applies to a run that has not ended. Only an agent can be told.
func (s *Sheet) LiveButtons(run api.Run, verbs ...core.Verb) (buttons []core.Button) {
	canHear := run.Job != "" && !run.Stopping && !s.Config.RunsCommands(run.Agent)
	for _, verb := range verbs {
		if !run.Status.HasEnded() && (verb != core.PressTell || canHear) {
			buttons = append(buttons, s.Button(core.Press{Verb: verb, Target: run.ID.String()}))
		}
	}
	return buttons
}
