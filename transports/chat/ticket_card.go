package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// How much of a ticket its card shows.
const (
	cardTitleLength   = 400
	cardBodyLength    = 700
	cardCommentLength = 400
	cardComments      = 3
)

// ticketCard renders a ticket in one message, so that a tap can edit it. What anyone wrote is quoted, and so cannot
// pass for the line that says who wrote the next part.
func ticketCard(s *cards.Sheet, task api.WholeTask) {
	s.Fit(func() {
		history := task.History[max(len(task.History)-cardComments, 0):]
		isCut := len(history) < len(task.History)
		quote := func(text string, limit int) {
			if shown := s.Excerpt(text, limit); shown != "" {
				s.Add(core.TextBlock(core.Quote, shown))
				isCut = isCut || shown != literal.Line(text, 2*limit)
			}
		}
		taskHeading(s, task.Task)
		quote(task.Title, cardTitleLength)
		quote(task.Body, cardBodyLength)
		ticketFiles(s, task)
		for _, comment := range history {
			s.Aside(s.Say(comment.Heading()), s.When(comment.At))
			quote(comment.Text, cardCommentLength)
		}
		if task.When != "" {
			s.Add(core.TextBlock(core.Line, task.When))
		}
		if task.Closed.IsZero() {
			s.Aside(s.Say(core.Say("ticket.reply_to_comment")))
		}
		ticketButtons(s, task, isCut)
	})
}

// ticketInFull is ticketCard with nothing left out, and no buttons.
func ticketInFull(s *cards.Sheet, task api.WholeTask) {
	quote := func(text string) {
		if text = strings.TrimSpace(text); text != "" {
			s.Add(core.TextBlock(core.Quote, literal.Prose(text)))
		}
	}
	taskHeading(s, task.Task)
	quote(task.Title + "\n\n" + task.Body)
	ticketFiles(s, task)
	for _, comment := range task.History {
		s.Aside(s.Say(comment.Heading()), s.When(comment.At))
		quote(comment.Text)
	}
}

func ticketFiles(s *cards.Sheet, task api.WholeTask) {
	if len(task.Files) > 0 {
		s.Line(core.Say("ticket.files").With("Names", s.Excerpt(strings.Join(task.Files, ", "), 520)))
	}
}

func ticketButtons(s *cards.Sheet, task api.WholeTask, isCut bool) {
	on := func(verb core.Verb) core.Button {
		return s.Button(core.Press{Verb: verb, Target: task.ID.String(), Detail: onTicketCard})
	}
	var first []core.Button
	switch {
	case task.CanRun:
		run := core.Press{Verb: pressRun, Target: task.For}
		first = append(first, core.Button{Label: s.Say(core.Say("ticket.run_now")), Press: run})
	case task.Paused:
		first = append(first, s.Button(core.Press{Verb: core.PressResume, Target: task.For}))
	case task.AllPaused:
		first = append(first, s.Button(core.Press{Verb: core.PressResume}))
	}
	if isCut {
		first = append(first, on(pressWhole))
	}
	s.Row(first...)
	if !task.Closed.IsZero() {
		s.Row(on(pressReopen))
		return
	}
	hold := pressHold
	if task.OnHold {
		hold = pressRelease
	}
	s.Row(on(pressComment), on(pressLabels))
	s.Row(on(hold), on(core.PressCloseTask))
}
