package cards

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// A question's text and its options each have at most this many characters of the card.
	questionLength = 600
	optionsLength  = 900
	// Options past this many have no button, and are answered by typing.
	optionsPerRow = 5
	maxOptions    = (MaxRows - 1) * optionsPerRow
)

// questions shows the answers so far or, while one can be given, the next question.
func (s *Sheet) questions(request core.Request) {
	all, position := request.Action.Questions, len(request.Choices)
	if !request.IsOpen() && !request.CanAnswerLate() || position >= len(all) {
		s.Title(s.Outcome(s.requestRecord(request)))
		s.Line(core.Say("card.asked_by").With("Job", s.asker(request)))
		s.answers(request, len(all))
		s.denialNote(request)
		return
	}
	title := core.Say("card.question")
	if len(all) > 1 {
		title = core.Say("card.question_of").With("Number", strconv.Itoa(position+1)).Counting(len(all))
	}
	s.Title(title.With("Job", s.asker(request)))
	s.question(request, all[position])
	if request.IsOpen() {
		s.deadline(request)
	} else {
		s.Line(core.Say("refusals.still_answerable").With("When", s.When(request.Settled)))
	}
}

// answers lists the first questions, each with what was chosen.
func (s *Sheet) answers(request core.Request, count int) {
	const most = 8
	count = min(count, most)
	for i, question := range request.Action.Questions[:count] {
		s.Add(core.TextBlock(core.Line, s.Excerpt(question.Text, questionLength/count)))
		if i < len(request.Choices) {
			s.Item("→ " + s.Excerpt(request.Choices[i], questionLength/count))
		}
	}
}

func (s *Sheet) question(request core.Request, question core.Question) {
	shown, whole := s.Excerpt(question.Text, questionLength), literal.Visible(question.Text)
	s.Add(core.TextBlock(core.Line, shown))
	cut := shown != literal.Line(question.Text, 2*questionLength) || len(question.Options) > maxOptions
	for i, option := range question.Options {
		line := strconv.Itoa(i+1) + ". " + Dotted(option.Label, option.Description)
		whole += "\n" + literal.Visible(line)
		if i < maxOptions {
			shown = s.Excerpt(line, optionsLength/min(len(question.Options), maxOptions))
			cut = cut || shown != literal.Line(line, 2*optionsLength)
			s.Add(core.TextBlock(core.Line, shown))
		}
	}
	if cut {
		s.fileIf(true, "question.txt", whole)
	}
	if question.Multiple {
		s.Aside(s.Say(core.Say("card.tick_several")))
	}
	s.options(request, question)
}

func (s *Sheet) options(request core.Request, question core.Question) {
	position, ticked := strconv.Itoa(len(request.Choices)), TicksOn(s.Tx, request.ID, len(request.Choices)).Options
	options := question.Options[:min(len(question.Options), maxOptions)]
	perRow := max((len(options)+MaxRows-2)/(MaxRows-1), 1)
	buttons := make([]core.Button, len(options))
	for i, option := range options {
		label := strconv.Itoa(i+1) + ". " + literal.Line(option.Label, 40/perRow)
		detail := position + "." + strconv.Itoa(i)
		press := core.Press{Verb: core.PressChoose, Target: string(request.ID), Detail: detail}
		if question.Multiple {
			press.Verb, label = core.PressTick, checkbox(slices.Contains(ticked, i))+label
		}
		buttons[i] = core.Button{Label: label, Press: press}
	}
	s.Rows(perRow, buttons)

	var last []core.Button
	if question.Multiple {
		last = append(last, s.Button(core.Press{Verb: core.PressTicked, Target: string(request.ID), Detail: position}))
	}
	last = append(last, s.Button(core.Press{Verb: core.PressAnswer, Target: string(request.ID), Detail: position}))
	if request.IsOpen() {
		last = append(last, core.Button{
			Label: s.Say(core.Say("button.decline")),
			Press: core.Press{Verb: core.PressDeny, Target: string(request.ID)},
		})
	}
	s.Row(last...)
}

func checkbox(ticked bool) string {
	if ticked {
		return "☑ "
	}
	return "☐ "
}
