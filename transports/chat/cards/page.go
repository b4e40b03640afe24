package cards

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
)

// The buttons that send something as one HTML file. PressDiffHTML has the target and the detail of PressDiffFile, and
// PressReportHTML has a report's id.
const (
	PressDiffHTML   core.Verb = "diffhtml"
	PressReportHTML core.Verb = "reporthtml"
)

// The methods below give the web page the parts of cards that it shows, so that the two never differ.

// WholeRequest appends a request's card, with nothing of its action left out.
func (s *Sheet) WholeRequest(id core.RequestID) {
	s.isOnPage = true
	switch request, found := s.Tx.Requests().Get(id); {
	case !found:
	case request.IsOpen() || len(request.Action.Questions) > 0:
		s.card(request)
	default:
		s.Unanswered(id)
	}
}

// ChangeButtons appends the buttons of a change's card, unless the change has another revision by now.
func (s *Sheet) ChangeButtons(shown api.Change) {
	change, found := s.Tx.Changes().Get(shown.ID)
	if found && change.Revision.Tip() == shown.Revision && change.Status == shown.Status {
		s.changeButtons(change)
	}
}

// RunFacts appends what a run did in the owner's checkout, and the buttons of its card.
func (s *Sheet) RunFacts(id core.RunID) {
	run, found := s.Tx.Runs().Get(id)
	if !found {
		return
	}
	s.runFoot(run, s.runRecord(run))
	s.Blocks = nil
	if _, inCopy := view.WorkedOn(s.Tx, run); run.Git != nil && !inCopy {
		s.git(*run.Git)
	}
}
