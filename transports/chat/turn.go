package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

const (
	// staleAfter is how long an input may wait and still be obeyed.
	staleAfter     = 10 * time.Minute
	respondTimeout = 10 * time.Second
	toastLength    = 190
)

// A turn is the handling of one input. Its handler acts through core/api and gathers the answer,
// which is stored in one transaction with the mark that the input is done.
type turn struct {
	*Chat
	core.Input
	ctx       context.Context
	transport core.Transport
	entry     core.InboxEntry
	by        core.Actor
	// release lets the next input go. It may be called more than once.
	release func()
	// parent is the notice that the input replies to, or zero.
	parent func() core.Notice

	replies []core.Notice
	// revision replaces the message whose button was pressed.
	revision  *core.Message
	response  core.Response
	responded bool
}

// A handler does what an input asks. Its error becomes the answer.
type handler func(*turn) error

func newTurn(ctx context.Context, c *Chat, transport core.Transport, entry core.InboxEntry, release func()) *turn {
	t := &turn{
		Chat: c, Input: entry.Input, ctx: ctx, transport: transport, entry: entry,
		by: actorOf(entry.Input), release: release,
	}
	t.parent = sync.OnceValue(t.findParent)
	return t
}

// call carries out an operation for the input's sender, whom handle has found to be an owner.
func call[In, Out any](t *turn, op api.Op[In, Out], input In) (Out, error) {
	return op.Call(t.ctx, t.API, api.Caller{Role: api.AsOwner, Actor: t.by, BeforeWait: t.stepAside}, input)
}

func actorOf(input core.Input) core.Actor {
	return core.Actor{
		Name: cmp.Or(input.Sender.Name, input.Sender.ID), Via: input.From.Service, Chat: input.From, Input: input.ID,
	}
}

// play leaves the input unfinished when the daemon is closing, so that the next start takes it up.
func (t *turn) play() {
	defer t.release()
	if t.ctx.Err() != nil {
		return
	}
	if err := t.handle(); err != nil {
		if t.ctx.Err() != nil {
			return
		}
		t.explain(err)
	}
	if err := t.Store.Update(t.finish); err != nil {
		slog.Error("storing the answer to a chat input", "input", t.ID, "error", err)
	}
	t.stepAside()
}

// handle survives a panic, which would else come back with the stored input at every start.
func (t *turn) handle() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("handling a chat input", "input", t.ID, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%v", cause)
		}
	}()
	switch owner, err := t.hears(t.From.Service, t.Sender); {
	case err != nil:
		return err
	case !owner:
		return t.stranger()
	case t.entry.Executed:
		return t.say(core.Say("chat.obeyed_before").With("Input", t.quoted()))
	case t.Press == nil && t.Command == "" && !t.isForUs():
		return nil
	case t.isStale():
		waited := t.Clock.Now().Sub(t.given()).Round(time.Minute)
		return t.say(core.Say("chat.stale").With("Input", t.quoted()).WithDuration("Waited", waited))
	case t.Press != nil:
		return t.press()
	case t.Command != "":
		return t.command()
	}
	return t.text()
}

func (t *turn) given() time.Time { return cmp.Or(t.At, t.entry.Received) }

// isStale spares what can only stop work. It also spares a tap on a card, which has its own deadline.
func (t *turn) isStale() bool {
	timeless := t.Command == "pause" || t.Command == "stopall"
	if t.Press != nil {
		switch t.Press.Verb {
		case core.PressStop, core.PressAllow, core.PressAlways, core.PressDeny, core.PressChoose:
			timeless = true
		}
	}
	return !timeless && t.Clock.Now().Sub(t.given()) > staleAfter
}

// quoted recalls the input to its sender.
func (t *turn) quoted() string {
	switch {
	case t.Command != "":
		return literal.Line("/"+t.Command+" "+t.Text, 60)
	case t.Text != "":
		return literal.Line(t.Text, 60)
	}
	return t.API.Printer().Say(core.Say("chat.your_tap"))
}

func (t *turn) explain(err error) {
	phrase, meant := errors.AsType[core.Phrase](err)
	if !meant {
		slog.Error("handling a chat input", "input", t.ID, "error", err)
		phrase = core.Say("chat.failed").With("Error", literal.Line(t.Live.Current().Mask(err.Error()), 300))
	}
	if err := t.say(phrase); err != nil {
		slog.Error("explaining what went wrong in a chat", "input", t.ID, "error", err)
	}
}

func (t *turn) finish(tx *core.Tx) error {
	for _, notice := range t.replies {
		t.Outbox.Post(tx, notice)
	}
	if t.revision != nil {
		t.Outbox.Revise(tx, *t.About, *t.revision)
	}
	if t.Press != nil && t.About != nil && isOnCard(t.Press.Verb) {
		t.Outbox.Adopt(tx, *t.About, core.RequestID(t.Press.Target))
	}
	if entry, found := tx.Inbox().Get(t.ID); found {
		entry.Done = true
		tx.Inbox().Put(entry)
	}
	return nil
}

// stepAside lets later inputs go ahead, and only then acknowledges this one to the service.
// A handler calls it before anything slow.
func (t *turn) stepAside() {
	t.release()
	if t.responded {
		return
	}
	t.responded = true
	input, response := t.Input, t.response
	t.turns.Go(func() {
		ctx, cancel := context.WithTimeout(t.ctx, respondTimeout)
		defer cancel()
		if err := t.transport.Respond(ctx, input, response); err != nil {
			slog.Debug("acknowledging a chat input", "input", input.ID, "error", err)
		}
	})
}

// reply adds a notice to the answer. It goes where the input came from, unless it says otherwise.
func (t *turn) reply(notice core.Notice) {
	notice.Kind, notice.Urgency, notice.At = core.ReplyNotice, core.Awaited, t.Clock.Now()
	notice.To = cmp.Or(notice.To, t.From)
	t.replies = append(t.replies, notice)
}

// write answers with a new message.
func (t *turn) write(write func(*cards.Sheet)) error {
	message, err := t.draw(write)
	if err == nil {
		t.reply(core.Notice{Message: &message})
	}
	return err
}

// say answers with a line, and a row of buttons if any.
func (t *turn) say(phrase core.Phrase, presses ...core.Press) error {
	return t.write(func(s *cards.Sheet) {
		s.Line(phrase)
		s.Row(buttons(s, presses...)...)
	})
}

// show answers a command with a new message, and a button by replacing the message that has it.
func (t *turn) show(write func(*cards.Sheet)) error {
	if !t.isTap() || t.About == nil {
		return t.write(write)
	}
	message, err := t.draw(write)
	if err == nil {
		t.revision = &message
	}
	return err
}

// confirm answers a tap with a passing note, and anything typed with a message.
func (t *turn) confirm(phrase core.Phrase) error {
	if !t.isTap() {
		return t.say(phrase)
	}
	t.response.Toast = literal.Line(t.API.Printer().Say(phrase), toastLength)
	return nil
}

// askFor has the sender type a text, which comes back with the same press.
func (t *turn) askFor(title, label core.Phrase) error {
	printer := t.API.Printer()
	t.response.Form = &core.Form{Title: printer.Say(title), Label: printer.Say(label), Press: *t.Press}
	return nil
}

func (t *turn) isTap() bool { return t.Press != nil && !t.Form }

// isPrivate reports whether only the sender reads the place that the input came from.
func (t *turn) isPrivate() bool {
	return t.From.Chat == ""
}

func buttons(s *cards.Sheet, presses ...core.Press) []core.Button {
	row := make([]core.Button, len(presses))
	for i, press := range presses {
		row[i] = s.Button(press)
	}
	return row
}
