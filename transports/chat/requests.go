package chat

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// cardsAtOnce bounds the cards that one command or reminder sends.
const cardsAtOnce = 5

func requestTopic() topic {
	return topic{
		commands: []command{
			{"pending", (*interaction).pending, nothing},
			{"approve", (*interaction).approve, aRequest},
			{"deny", (*interaction).deny, requestReason},
		},
		buttons: map[core.Verb]handler{
			core.PressAllow:         answering(core.Allowed),
			core.PressAlways:        answering(core.AllowedAlways),
			core.PressDeny:          answering(core.Denied),
			core.PressDenyBecause:   (*interaction).denyBecause,
			core.PressShowRequest:   (*interaction).showRequest,
			core.PressAllowContinue: (*interaction).allowAndContinue,
			core.PressAllowAll:      (*interaction).allowReported,
			pressPending:            (*interaction).pending,
		},
	}
}

// pending sends a card for each open request, including those that quiet hours hold. These copies are edited
// like the original when the request is settled.
func (in *interaction) pending() error {
	open, err := call(in, api.ListPending, api.None{})
	if err != nil {
		return err
	}
	if len(open) == 0 {
		return in.say(core.Say("chat.nothing_pending"))
	}
	if in.Press != nil {
		open = open[in.firstAfter(open, core.RequestID(in.Press.Target)):]
	}
	shown := open[:min(len(open), cardsAtOnce)]
	for _, request := range shown {
		in.reply(core.Notice{Request: request.ID})
	}
	if more := len(open) - len(shown); more > 0 {
		next := core.Press{Verb: pressPending, Target: string(shown[len(shown)-1].ID)}
		return in.say(core.Say("chat.more_pending").Counting(more), next)
	}
	return nil
}

// firstAfter finds the first open request that is newer than one already shown, which may have
// been settled since. With none, the list begins again.
func (in *interaction) firstAfter(open []api.Request, shown core.RequestID) int {
	if at := slices.IndexFunc(open, func(request api.Request) bool { return request.ID == shown }); at >= 0 {
		return (at + 1) % len(open)
	}
	last, _ := in.request(shown)
	return max(slices.IndexFunc(open, func(request api.Request) bool { return !request.Opened.Before(last.Opened) }), 0)
}

func (in *interaction) showRequest() error {
	request, err := in.request(core.RequestID(in.Press.Target))
	if err != nil {
		return err
	}
	if request.CanContinue || request.CanGrant || request.Judged && !request.IsOpen() {
		return in.write(func(s *cards.Sheet) { s.Unanswered(request.ID) })
	}
	in.reply(core.Notice{Request: request.ID})
	return nil
}

func (in *interaction) request(id core.RequestID) (api.Request, error) {
	return call(in, api.GetRequest, string(id))
}

// answering is the handler of a card's button.
func answering(outcome core.Outcome) handler {
	return func(in *interaction) error {
		return in.answer(core.RequestID(in.Press.Target), core.Answer{Outcome: outcome})
	}
}

// approve needs the request named, by its id or by replying to its card. It never guesses, since
// the only open request may not be the one that the owner has read.
func (in *interaction) approve() error {
	id, rest := in.namedRequest()
	switch {
	case id == "":
		return in.whichRequest()
	case rest == "":
		return in.answer(id, core.Answer{Outcome: core.Allowed})
	case strings.EqualFold(rest, "always"):
		return in.answer(id, core.Answer{Outcome: core.AllowedAlways})
	}
	return core.Say("chat.approve_usage")
}

func (in *interaction) deny() error {
	id, reason := in.namedRequest()
	if id == "" {
		return in.whichRequest()
	}
	return in.answer(id, core.Answer{Outcome: core.Denied, Note: reason})
}

// namedRequest finds which request a command is about, and returns the rest of the text. A typed id wins over
// the card that was replied to.
func (in *interaction) namedRequest() (id core.RequestID, rest string) {
	word, rest := literal.FirstWord(in.Text)
	id = core.ParseRequestID(word)
	if notice := in.parent(); notice.Request != "" {
		if _, err := in.request(id); err != nil {
			return notice.Request, strings.TrimSpace(in.Text)
		}
	}
	return id, rest
}

func (in *interaction) whichRequest() error {
	if err := in.say(core.Say("chat.which_request")); err != nil {
		return err
	}
	return in.pending()
}

func (in *interaction) denyBecause() error {
	request, err := in.request(core.RequestID(in.Press.Target))
	switch {
	case err != nil:
		return err
	case !request.IsOpen():
		return in.sayAlreadySettled(request)
	case !in.Form:
		err := in.openForm(core.Say("form.deny_title"), core.Say("form.deny_label"))
		typed := core.Say("chat.deny_in_private").With("Request", string(request.ID))
		in.response.Form.InPrivate += " " + in.API.Printer().Say(typed)
		return err
	}
	return in.answer(request.ID, core.Answer{Outcome: core.Denied, Note: strings.TrimSpace(in.Text)})
}

// replyToCard answers a question, or denies with the text as the reason. Words never approve, and a
// bare "yes" is not taken for a denial either.
func (in *interaction) replyToCard(id core.RequestID) error {
	request, err := in.request(id)
	switch {
	case err != nil:
		return err
	case request.TakesAnswer():
		return in.answerInWords(request)
	case !request.IsOpen():
		return in.sayAlreadySettled(request)
	case strings.TrimSpace(in.Text) == "" || in.isAssent():
		return core.Say("chat.words_never_approve")
	}
	return in.answer(id, core.Answer{Outcome: core.Denied, Note: strings.TrimSpace(in.Text)})
}

func (in *interaction) isAssent() bool {
	assents := strings.Fields(in.API.Printer().Say(core.Say("chat.assents")))
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
	words := strings.FieldsFunc(strings.ToLower(in.Text), isSeparator)
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(assents, word) })
}

// answer settles a request, which releases the agent and has every copy of its card edited.
func (in *interaction) answer(id core.RequestID, answer core.Answer) error {
	request, err := call(in, api.AnswerRequest, api.Answer{ID: string(id), Answer: answer})
	switch {
	case errors.Is(err, api.ErrSettled) && !request.IsOpen():
		return in.sayAlreadySettled(request)
	case err != nil:
		return err
	case request.TakesAnswer():
		return in.confirm(core.Say("chat.next_question"))
	}
	return in.confirmOutcome(request, core.Say("chat.verdict"))
}

// sayAlreadySettled says that an answer changed nothing, and how the request was settled.
func (in *interaction) sayAlreadySettled(request api.Request) error {
	return in.confirmOutcome(request, core.Say("chat.too_late"))
}

// confirmOutcome tells the sender how a request was settled. The outcome is inserted in the phrase frame.
func (in *interaction) confirmOutcome(request api.Request, frame core.Phrase) error {
	outcome, err := core.Read(in.Store, func(tx *core.Tx) core.Phrase {
		return cards.NewSheet(tx, in.Live, in.Clock).Outcome(request)
	})
	if err != nil {
		return err
	}
	if in.isTap() {
		return in.confirm(frame.WithPhrase("Verdict", outcome))
	}
	return in.write(func(s *cards.Sheet) {
		s.Line(frame.WithPhrase("Verdict", outcome))
		s.RequestLine(request)
	})
}

func (in *interaction) allowAndContinue() error {
	return in.sayStarted(call(in, api.AllowAndContinue, in.Press.Target))
}

func (in *interaction) allowReported() error {
	started, err := call(in, api.AllowReported, api.ReportLine{Report: in.Press.Target, Position: in.Press.Detail})
	return in.sayStarted(started, inChatWords(err))
}
