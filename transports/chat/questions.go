package chat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func questionTopic() topic {
	return topic{buttons: map[core.Verb]handler{
		core.PressChoose: (*turn).choose,
		core.PressTick:   (*turn).tick,
		core.PressTicked: (*turn).ticked,
		core.PressAnswer: (*turn).typeAnswer,
	}}
}

// onQuestion calls act for a press on the question that its request is at, with the position of
// the pressed option or -1. A press on any other question changes nothing.
func (t *turn) onQuestion(act func(request api.Request, question core.Question, option int) error) error {
	request, err := t.request(core.RequestID(t.Press.Target))
	if err != nil {
		return err
	}
	if !request.IsOpen() {
		return t.tooLate(request)
	}
	position, optionText, _ := strings.Cut(t.Press.Detail, ".")
	at := len(request.Choices)
	if position != strconv.Itoa(at) || at >= len(request.Questions) {
		return t.confirm(core.Say("chat.question_passed"))
	}
	question := request.Questions[at]
	option, err := strconv.Atoi(optionText)
	if err != nil {
		option = -1
	}
	if needed := t.Press.Verb == core.PressChoose || t.Press.Verb == core.PressTick; needed && (option < 0 || option >= len(question.Options)) {
		return t.confirm(core.Say("chat.unknown_button"))
	}
	return act(request, question, option)
}

func (t *turn) choose() error {
	return t.onQuestion(func(request api.Request, question core.Question, option int) error {
		return t.answerQuestion(request, question.Options[option].Label)
	})
}

func (t *turn) tick() error {
	return t.onQuestion(func(request api.Request, _ core.Question, option int) error {
		return t.Store.Update(func(tx *core.Tx) error {
			ticks := cards.TicksOn(tx, request.ID, len(request.Choices))
			if at, ticked := slices.BinarySearch(ticks.Options, option); ticked {
				ticks.Options = slices.Delete(ticks.Options, at, at+1)
			} else {
				ticks.Options = slices.Insert(ticks.Options, at, option)
			}
			cards.TickTable.In(tx).Put(ticks)
			tx.MarkExecuted(t.ID)
			t.Outbox.Refresh(tx, core.RequestSubject(request.ID))
			return nil
		})
	})
}

func (t *turn) ticked() error {
	return t.onQuestion(func(request api.Request, question core.Question, _ int) error {
		ticks, err := core.Read(t.Store, func(tx *core.Tx) cards.Ticks {
			return cards.TicksOn(tx, request.ID, len(request.Choices))
		})
		if err != nil {
			return err
		}
		if len(ticks.Options) == 0 {
			return t.confirm(core.Say("chat.tick_first"))
		}
		labels := make([]string, len(ticks.Options))
		for i, option := range ticks.Options {
			labels[i] = question.Options[option].Label
		}
		return t.answerQuestion(request, strings.Join(labels, ", "))
	})
}

func (t *turn) typeAnswer() error {
	return t.onQuestion(func(request api.Request, _ core.Question, _ int) error {
		if !t.Form {
			return t.askFor(core.Say("form.answer_title"), core.Say("form.answer_label"))
		}
		return t.answerInWords(request)
	})
}

// answerInWords takes an option's number for the option, as the card lists them.
func (t *turn) answerInWords(request api.Request) error {
	text := strings.TrimSpace(t.Text)
	if text == "" {
		return core.Say("chat.needs_words")
	}
	options := request.Questions[len(request.Choices)].Options
	isLabel := slices.ContainsFunc(options, func(option core.Option) bool { return option.Label == text })
	if number, err := strconv.Atoi(text); err == nil && !isLabel && 1 <= number && number <= len(options) {
		text = options[number-1].Label
	}
	return t.answerQuestion(request, text)
}

func (t *turn) answerQuestion(request api.Request, answer string) error {
	return t.answer(request.ID, core.Answer{Outcome: core.Answered, Note: answer, Question: len(request.Choices)})
}
