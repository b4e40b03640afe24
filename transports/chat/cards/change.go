package cards

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
)

// PressExplain asks for the owner's reason for a discard or an undo. Its target is a change's id.
const PressExplain core.Verb = "explain"

// Bounds on the parts of a change's card. Fit lowers the lengths.
const (
	filesOnCard    = 6
	troublesOnCard = 2
	pathLength     = 70
	subjectLength  = 120
	failingLength  = 500
	failingLines   = 8
	linkLength     = 600
)

// ChangeMark is the emoji for a change. Callers always show its state in words too.
func ChangeMark(status core.ChangeStatus, isBusy, hasProblem bool) string {
	switch {
	case isBusy:
		return "⏳"
	case hasProblem:
		return troubleMark
	case status == core.ChangeWaiting:
		return "📝"
	case status == core.ChangeDiscarded || status == core.ChangeUndone:
		return "↩️"
	}
	return "✅"
}

func changeTitle(change core.Change) core.Phrase {
	return core.Say("changes.title").With("Change", change.ID.String())
}

// changeCard renders a change's own card. It reports whether the change is still stored.
func (s *Sheet) changeCard(id core.ChangeID) bool {
	change, found := s.Tx.Changes().Get(id)
	if !found || change.Status == "" {
		return false
	}
	s.Fit(func() {
		mark := ChangeMark(change.Status, change.InUse || change.Pending != nil, view.HasProblem(change))
		job := s.NameOf(api.Run{Job: change.Job, Host: change.Host})
		title := Dotted(job, s.Say(changeTitle(change)), s.Say(view.State(change)))
		s.Add(core.TextBlock(core.Heading, mark+" "+title))
		s.changeFacts(change, core.Phrase{})
		s.changeButtons(change)
	})
	return true
}

// changeFacts appends all that a card says of a change. It leaves out a reason that the card has already given.
func (s *Sheet) changeFacts(change core.Change, given core.Phrase) {
	revision := change.Revision
	if change.Subject != "" {
		s.Add(core.TextBlock(core.Quote, s.Excerpt(change.Subject, subjectLength)))
	}
	s.plainLine("→ "+view.Branch(change), s.Say(view.Size(revision)), s.Say(view.Verified(change)))
	if reason := view.Reason(change); !reason.IsZero() && reason.Error() != given.Error() {
		s.Line(core.Say("card.reason").With("Why", s.Excerpt(s.Say(reason), troubleLength)))
	}
	if failing := view.Failing(change); failing != "" {
		s.Add(core.TextBlock(core.Preformatted, view.Start(failing, s.shrinkLength(failingLength), failingLines)))
	}
	s.changedFiles(revision)
	var commits string
	if revision.CommitCount > 1 {
		commits = s.Say(core.Say("changes.commits").Counting(revision.CommitCount))
	}
	s.plainLine(commits, s.Say(view.Uncommitted(change)), s.Excerpt(s.Say(view.OtherRefs(revision)), subjectLength))
	for _, trouble := range change.Troubles[:min(len(change.Troubles), troublesOnCard)] {
		s.plainLine(troubleMark + " " + s.Excerpt(s.Say(trouble), troubleLength))
	}
	if change.Note != "" {
		s.Line(core.Say("changes.note").With("Note", s.Excerpt(change.Note, subjectLength)))
	}
	if url := view.URL(change); url != "" && len(url) <= linkLength {
		s.Add(core.LineOf(core.Span{Text: s.Say(view.LinkLabel(change)), URL: url}))
	}
	s.Add(core.LineOf(
		core.Plain(s.Say(core.Say("changes.at_the_desk"))+" "),
		core.Span{Text: "git checkout " + view.ShortRef(revision.Ref), Style: core.Code},
	))
}

func (s *Sheet) plainLine(parts ...string) {
	if text := Dotted(parts...); text != "" {
		s.Add(core.TextBlock(core.Line, text))
	}
}

func (s *Sheet) changedFiles(revision core.Revision) {
	most := filesOnCard
	if s.shrinkPercent > 50 {
		most /= 2
	}
	shown := revision.Files[:min(len(revision.Files), most)]
	for _, file := range shown {
		s.fileLine(file)
	}
	more := revision.FileCount - len(shown)
	switch hidden := len(revision.SensitiveFiles()) - len(shown); {
	case hidden > 0:
		s.Line(core.Say("changes.more_sensitive").Counting(more))
	case more > 0:
		s.Line(core.Say("chat.and_more").Counting(more))
	}
}

func (s *Sheet) fileLine(file core.ChangedFile) {
	mark := "• "
	if file.Sensitive != "" {
		mark = troubleMark + " "
	}
	s.Add(core.LineOf(
		core.Plain(mark), core.Span{Text: view.FileName(file, s.shrinkLength(pathLength)), Style: core.Code},
		core.Plain(" "+Dotted(s.Say(view.FileSize(file)), s.Say(view.WhySensitive(file)))),
	))
}

// changeButtons appends at most three rows.
func (s *Sheet) changeButtons(change core.Change) {
	row := func(verbs ...core.Verb) (buttons []core.Button) {
		for _, verb := range verbs {
			if view.Offers(change, verb) {
				buttons = append(buttons, s.Button(view.Press(verb, change)))
			}
		}
		return buttons
	}
	if s.isGrouped {
		// A group is never edited and has little room, so it only leads to the change's own card.
		s.Row(row(core.PressShowChange)...)
		return
	}
	landings := view.Landings(s.Tx, change)
	first := min(len(landings), 1)
	s.Row(row(slices.Concat([]core.Verb{core.PressDiff}, landings[:first])...)...)
	s.Row(row(landings[first:]...)...)
	last := row(core.PressRevise, core.PressDiscard, core.PressUndo)
	isDropped := change.Status == core.ChangeDiscarded || change.Status == core.ChangeUndone
	if isDropped && change.Note == "" && !change.Revision.IsEmpty() {
		press := core.Press{Verb: PressExplain, Target: change.ID.String()}
		last = append(last, core.Button{Label: s.Say(core.Say("button.reason")), Press: press})
	}
	s.Row(last...)
}
