package digest

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
)

// updateChange says what has happened to a change since its line was written, and gives the line the few buttons that
// are most likely wanted. More leads to the change's card, which has all.
func (p page) updateChange(l *line) {
	change, found := p.tx.Changes().Get(l.Change.ID)
	if !found {
		return
	}
	l.since = sinceSeen(change, *l.Change)
	if l.number == 0 {
		return
	}
	for _, verb := range p.likelyVerbs(change, *l.Change) {
		if view.Offers(change, verb) {
			p.addButton(l, core.Say("button."+string(verb)), view.Press(verb, change))
		}
	}
	if view.Offers(change, core.PressShowChange) {
		p.addButton(l, core.Say("changes.report_all_buttons"), view.Press(core.PressShowChange, change))
	}
}

func sinceSeen(change core.Change, seen core.ChangeAsSeen) core.Phrase {
	isBusy := change.InUse || change.Pending != nil
	switch {
	case isBusy && seen.Status == "":
		return core.Phrase{}
	case isBusy || change.Status != seen.Status:
		return view.State(change)
	case change.Revision.ShortTip() != seen.Tip:
		return core.Say("changes.report_revised")
	case change.Actions != seen.Actions:
		return view.Reason(change)
	}
	return core.Phrase{}
}

// likelyVerbs lands nothing from a line that does not describe the change as it is now.
func (p page) likelyVerbs(change core.Change, seen core.ChangeAsSeen) []core.Verb {
	switch {
	case change.Revision.ShortTip() != seen.Tip:
		return nil
	case change.Status != core.ChangeWaiting:
		return []core.Verb{core.PressDiff, core.PressUndo}
	case seen.IsShort:
		return []core.Verb{core.PressDiff, core.PressDiscard}
	}
	landings := view.Landings(p.tx, change)
	if len(landings) == 0 || view.FailedVerify(change) {
		return []core.Verb{core.PressDiff, core.PressRevise, core.PressDiscard}
	}
	return []core.Verb{core.PressDiff, landings[0], core.PressDiscard}
}
