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
			{"pending", (*turn).pending, nothing},
			{"approve", (*turn).approve, aRequest},
			{"deny", (*turn).deny, requestReason},
		},
		buttons: map[core.Verb]handler{
			core.PressAllow:         answering(core.Allowed),
			core.PressAlways:        answering(core.AllowedAlways),
			core.PressDeny:          answering(core.Denied),
			core.PressDenyBecause:   (*turn).denyBecause,
			core.PressShowRequest:   (*turn).showRequest,
			core.PressAllowContinue: (*turn).allowAndContinue,
			pressPending:            (*turn).pending,
		},
	}
}

// pending sends live copies of the open requests' cards, also of those that quiet hours hold.
func (t *turn) pending() error {
	open, err := call(t, api.ListPending, api.None{})
	if err != nil {
		return err
	}
	if len(open) == 0 {
		return t.say(core.Say("chat.nothing_pending"))
	}
	if t.Press != nil {
		open = open[t.firstAfter(open, core.RequestID(t.Press.Target)):]
	}
	shown := open[:min(len(open), cardsAtOnce)]
	for _, request := range shown {
		t.reply(core.Notice{Request: request.ID})
	}
	if more := len(open) - len(shown); more > 0 {
		next := core.Press{Verb: pressPending, Target: string(shown[len(shown)-1].ID)}
		return t.say(core.Say("chat.more_pending").Counting(more), next)
	}
	return nil
}

// firstAfter finds the first open request that is newer than one already shown, which may have
// been settled since. With none, the list begins again.
func (t *turn) firstAfter(open []api.Request, shown core.RequestID) int {
	if at := slices.IndexFunc(open, func(request api.Request) bool { return request.ID == shown }); at >= 0 {
		return (at + 1) % len(open)
	}
	last, _ := t.request(shown)
	return max(slices.IndexFunc(open, func(request api.Request) bool { return !request.Opened.Before(last.Opened) }), 0)
}

func (t *turn) showRequest() error {
	request, err := t.request(core.RequestID(t.Press.Target))
	if err != nil {
		return err
	}
	if request.CanContinue {
		return t.write(func(s *cards.Sheet) { s.Expired(request.ID) })
	}
	t.reply(core.Notice{Request: request.ID})
	return nil
}

func (t *turn) request(id core.RequestID) (api.Request, error) {
	return call(t, api.GetRequest, string(id))
}

// answering is the handler of a card's button.
func answering(outcome core.Outcome) handler {
	return func(t *turn) error { return t.answer(core.RequestID(t.Press.Target), core.Answer{Outcome: outcome}) }
}

// approve needs the request named, by its id or by replying to its card. It never guesses, since
// the only open request may not be the one that the owner has read.
func (t *turn) approve() error {
	id, rest := t.namedRequest()
	switch {
	case id == "":
		return t.whichRequest()
	case rest == "":
		return t.answer(id, core.Answer{Outcome: core.Allowed})
	case strings.EqualFold(rest, "always"):
		return t.answer(id, core.Answer{Outcome: core.AllowedAlways})
	}
	return core.Say("chat.approve_usage")
}

func (t *turn) deny() error {
	id, reason := t.namedRequest()
	if id == "" {
		return t.whichRequest()
	}
	return t.answer(id, core.Answer{Outcome: core.Denied, Note: reason})
}

// namedRequest prefers a typed id to the card that was replied to.
func (t *turn) namedRequest() (id core.RequestID, rest string) {
	word, rest := literal.FirstWord(t.Text)
	id = core.ParseRequestID(word)
	if notice := t.parent(); notice.Request != "" {
		if _, err := t.request(id); err != nil {
			return notice.Request, strings.TrimSpace(t.Text)
		}
	}
	return id, rest
}

func (t *turn) whichRequest() error {
	if err := t.say(core.Say("chat.which_request")); err != nil {
		return err
	}
	return t.pending()
}

func (t *turn) denyBecause() error {
	request, err := t.request(core.RequestID(t.Press.Target))
	switch {
	case err != nil:
		return err
	case !request.IsOpen():
		return t.tooLate(request)
	case !t.Form:
		return t.askFor(core.Say("form.deny_title"), core.Say("form.deny_label"))
	}
	return t.answer(request.ID, core.Answer{Outcome: core.Denied, Note: strings.TrimSpace(t.Text)})
}

// replyToCard answers a question, or denies with the text as the reason. Words never approve, and a
// bare "yes" is not taken for a denial either.
func (t *turn) replyToCard(id core.RequestID) error {
	request, err := t.request(id)
	switch {
	case err != nil:
		return err
	case !request.IsOpen():
		return t.tooLate(request)
	case len(request.Choices) < len(request.Questions):
		return t.answerInWords(request)
	case strings.TrimSpace(t.Text) == "" || t.isAssent():
		return core.Say("chat.words_never_approve")
	}
	return t.answer(id, core.Answer{Outcome: core.Denied, Note: strings.TrimSpace(t.Text)})
}

func (t *turn) isAssent() bool {
	assents := strings.Fields(t.API.Printer().Say(core.Say("chat.assents")))
	words := strings.FieldsFunc(strings.ToLower(t.Text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(assents, word) })
}

// answer settles a request, which releases the agent and has every copy of its card edited.
func (t *turn) answer(id core.RequestID, answer core.Answer) error {
	request, err := call(t, api.AnswerRequest, api.Answer{ID: string(id), Answer: answer})
	switch {
	case errors.Is(err, api.ErrSettled) && !request.IsOpen():
		return t.tooLate(request)
	case err != nil:
		return err
	case request.IsOpen():
		return t.confirm(core.Say("chat.next_question"))
	}
	return t.confirmVerdict(request, core.Say("chat.verdict"))
}

// tooLate says that an answer changed nothing, and how the request was settled.
func (t *turn) tooLate(request api.Request) error {
	return t.confirmVerdict(request, core.Say("chat.too_late"))
}

func (t *turn) confirmVerdict(request api.Request, frame core.Phrase) error {
	verdict, err := core.Read(t.Store, func(tx *core.Tx) core.Phrase {
		return cards.NewSheet(tx, t.Live, t.Clock).Outcome(request)
	})
	if err != nil {
		return err
	}
	if t.isTap() {
		return t.confirm(frame.WithPhrase("Verdict", verdict))
	}
	return t.write(func(s *cards.Sheet) {
		s.Line(frame.WithPhrase("Verdict", verdict))
		s.RequestLine(request)
	})
}

func (t *turn) allowAndContinue() error {
	return t.started(call(t, api.AllowAndContinue, t.Press.Target))
}
