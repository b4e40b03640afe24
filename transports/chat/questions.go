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
		core.PressChoose: (*interaction).choose,
		core.PressTick:   (*interaction).tick,
		core.PressTicked: (*interaction).ticked,
		core.PressAnswer: (*interaction).typeAnswer,
	}}
}

// onQuestion calls act if the press is on the request's first unanswered question. It passes the index of the
// pressed option, or -1 if the button is not an option. A press on any other question changes nothing.
func (in *interaction) onQuestion(act func(request api.Request, question core.Question, option int) error) error {
	request, err := in.request(core.RequestID(in.Press.Target))
	if err != nil {
		return err
	}
	if !request.IsOpen() && !request.CanAnswer {
		return in.sayAlreadySettled(request)
	}
	position, optionText, _ := strings.Cut(in.Press.Detail, ".")
	at := len(request.Choices)
	if position != strconv.Itoa(at) || at >= len(request.Questions) {
		return in.confirm(core.Say("chat.question_passed"))
	}
	question := request.Questions[at]
	option, err := strconv.Atoi(optionText)
	if err != nil {
		option = -1
	}
	needsOption := in.Press.Verb == core.PressChoose || in.Press.Verb == core.PressTick
	if needsOption && (option < 0 || option >= len(question.Options)) {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	return act(request, question, option)
}

func (in *interaction) choose() error {
	return in.onQuestion(func(request api.Request, question core.Question, option int) error {
		return in.answerQuestion(request, question.Options[option].Label)
	})
}

func (in *interaction) tick() error {
	return in.onQuestion(func(request api.Request, _ core.Question, option int) error {
		return in.Store.Update(func(tx *core.Tx) error {
			ticks := cards.TicksOn(tx, request.ID, len(request.Choices))
			if at, ticked := slices.BinarySearch(ticks.Options, option); ticked {
				ticks.Options = slices.Delete(ticks.Options, at, at+1)
			} else {
				ticks.Options = slices.Insert(ticks.Options, at, option)
			}
			cards.TickTable.In(tx).Put(ticks)
			tx.MarkExecuted(in.ID)
			in.Outbox.Refresh(tx, core.RequestSubject(request.ID))
			return nil
		})
	})
}

func (in *interaction) ticked() error {
	return in.onQuestion(func(request api.Request, question core.Question, _ int) error {
		ticks, err := core.Read(in.Store, func(tx *core.Tx) cards.Ticks {
			return cards.TicksOn(tx, request.ID, len(request.Choices))
		})
		if err != nil {
			return err
		}
		if len(ticks.Options) == 0 {
			return in.confirm(core.Say("chat.tick_first"))
		}
		labels := make([]string, len(ticks.Options))
		for i, option := range ticks.Options {
			labels[i] = question.Options[option].Label
		}
		return in.answerQuestion(request, strings.Join(labels, ", "))
	})
}

func (in *interaction) typeAnswer() error {
	return in.onQuestion(func(request api.Request, _ core.Question, _ int) error {
		if !in.Form {
			return in.openForm(core.Say("form.answer_title"), core.Say("form.answer_label"))
		}
		return in.answerInWords(request)
	})
}

// answerInWords answers the current question with the typed text. A number means the option that the card
// lists under it.
func (in *interaction) answerInWords(request api.Request) error {
	text := strings.TrimSpace(in.Text)
	if text == "" {
		return core.Say("chat.needs_words")
	}
	options := request.Questions[len(request.Choices)].Options
	isLabel := slices.ContainsFunc(options, func(option core.Option) bool { return option.Label == text })
	if number, err := strconv.Atoi(text); err == nil && !isLabel && 1 <= number && number <= len(options) {
		text = options[number-1].Label
	}
	return in.answerQuestion(request, text)
}

func (in *interaction) answerQuestion(request api.Request, answer string) error {
	return in.answer(request.ID, core.Answer{Outcome: core.Answered, Note: answer, Question: len(request.Choices)})
}
