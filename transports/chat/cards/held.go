package cards

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// MaxRows is how many rows of buttons every chat can show.
const MaxRows = 5

// RenderHeld implements core.Renderer. A settled request is shortened to two lines, and every other notice is
// rendered in full.
func (r Renderer) RenderHeld(tx *core.Tx, notices []core.Notice) core.Message {
	const perRow = 2
	group := NewSheet(tx, r.Live, r.Clock)
	group.Title(core.Say("card.held").Counting(len(notices)))
	var buttons []core.Button
	for _, notice := range notices {
		one := *group
		one.Message, one.isGrouped = core.Message{}, true
		if !one.held(notice) {
			continue
		}
		earlier := len(buttons)
		for _, button := range slices.Concat(one.Buttons...) {
			isShown := slices.ContainsFunc(buttons, func(other core.Button) bool { return other.Press == button.Press })
			if !isShown && len(buttons) < MaxRows*perRow {
				buttons = append(buttons, group.ButtonFor(notice.Job, button.Press))
			}
		}
		if len(buttons) > earlier && len(one.Blocks) > 0 {
			// A notice's first block says what it is about.
			one.Blocks[0].HasButtons = true
		}
		group.Gap()
		group.Aside(group.When(notice.At))
		group.Add(one.Blocks...)
		group.Files = append(group.Files, one.Files...)
	}
	group.Rows(perRow, buttons)
	return group.Message
}

func (s *Sheet) held(notice core.Notice) bool {
	if notice.Kind != core.RequestNotice {
		return s.notice(notice)
	}
	request, found := s.Tx.Requests().Get(notice.Request)
	if found {
		s.RequestLine(s.requestRecord(request))
		s.Line(s.Outcome(s.requestRecord(request)))
	}
	return found
}
