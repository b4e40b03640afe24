package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

const (
	// staleAfter is how long an input may wait and still be carried out.
	staleAfter     = 10 * time.Minute
	respondTimeout = 10 * time.Second
	toastLength    = 190
)

// An interaction is the handling of one input. Its handler acts through core/api and collects the answer,
// which is then stored in the same transaction that marks the input as done.
type interaction struct {
	*Chat
	core.Input
	ctx       context.Context
	transport core.Transport
	entry     core.InboxEntry
	by        core.Actor
	// release unblocks the inputs that wait for this one. It may be called more than once.
	release func()
	// storeErr is why the input could not be stored, or nil if it is stored.
	storeErr error
	// parent is the notice that the input replies to, or zero.
	parent func() core.Notice

	replies []core.Notice
	// revision replaces the message whose button was pressed.
	revision  *core.Message
	response  core.Response
	responded bool
	// succeeded says that the input reached its handler, and that this gave no error.
	succeeded bool
}

// A handler does what an input asks. Its error becomes the answer.
type handler func(*interaction) error

func newInteraction(ctx context.Context, c *Chat, transport core.Transport, entry core.InboxEntry) *interaction {
	in := &interaction{
		Chat: c, Input: entry.Input, ctx: ctx, transport: transport, entry: entry, by: actorOf(entry.Input),
	}
	in.parent = sync.OnceValue(in.findParent)
	return in
}

// call carries out an operation for the input's sender, whom handle has found to be an owner.
func call[In, Out any](in *interaction, op api.Op[In, Out], input In) (Out, error) {
	caller := api.Caller{Role: api.AsOwner, Actor: in.by, BeforeWait: in.releaseAndAcknowledge}
	return op.Call(in.ctx, in.API, caller, input)
}

func actorOf(input core.Input) core.Actor {
	return core.Actor{
		Name: cmp.Or(input.Sender.Name, input.Sender.ID), Via: input.From.Service, Chat: input.From, Input: input.ID,
	}
}

// process handles the input and stores the answer. If the daemon is shutting down, it leaves the input
// unfinished, so that it is handled after the restart.
func (in *interaction) process() {
	defer in.release()
	if in.ctx.Err() != nil {
		return
	}
	if err := in.handle(); err != nil {
		if in.ctx.Err() != nil {
			return
		}
		in.replyWithError(err)
	}
	if in.storeErr != nil {
		in.answerUnstored()
	} else if err := in.Store.Update(in.finish); err != nil {
		in.answerUnstored()
		in.keepDone(err)
	}
	in.releaseAndAcknowledge()
}

// handle checks the sender and the input's age, and calls the handler. It turns a panic into an error, because
// the stored input would otherwise crash the daemon again at every start.
func (in *interaction) handle() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Info("the stack of a panic", "input", in.ID, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	owner, err := in.senderIsOwner(in.From.Service, in.Sender)
	if err != nil && in.storeErr != nil && in.wasOwner(in.From.Service, in.Sender) {
		// Only what works without the store is carried out below.
		owner, err = true, nil
	}
	switch {
	case err != nil:
		return err
	case !owner:
		return in.handleStranger()
	case in.entry.Executed:
		return in.say(core.Say("chat.obeyed_before").With("Input", in.quoted()))
	case in.Press == nil && in.Command == "" && !in.isAddressedToBot():
		return nil
	case in.canExpire() && in.predatesRestore():
		return in.say(core.Say("chat.before_restore").With("Input", in.quoted()))
	case in.canExpire() && in.Clock.Now().Sub(in.sentAt()) > staleAfter:
		waited := in.Clock.Now().Sub(in.sentAt()).Round(time.Minute)
		return in.say(core.Say("chat.stale").With("Input", in.quoted()).WithDuration("Waited", waited))
	case in.storeErr != nil && !worksUnstored(in.Input):
		return in.sayKept()
	}
	err = in.dispatch()
	in.succeeded = err == nil
	return err
}

func (in *interaction) dispatch() error {
	if err := in.transcribeVoice(); err != nil {
		return err
	}
	switch {
	case in.Press != nil:
		return in.press()
	case in.Command != "":
		return in.command()
	}
	return in.text()
}

func (in *interaction) sentAt() time.Time { return cmp.Or(in.At, in.entry.Received) }

// canExpire reports whether the input can be too old to be carried out. One that can only stop work or take a right
// away cannot. Nor can a tap that answers a request, which has its own deadline.
func (in *interaction) canExpire() bool {
	answers := in.Press != nil &&
		slices.Contains([]core.Verb{core.PressAllow, core.PressAlways, core.PressChoose}, in.Press.Verb)
	return !answers && !onlyRestricts(in.Input)
}

// quoted is a short form of the input, for an answer that has to say which input it is about.
func (in *interaction) quoted() string {
	switch {
	case in.Command != "":
		return literal.Line("/"+in.Command+" "+in.Text, 60)
	case in.Text != "":
		return literal.Line(in.Text, 60)
	case len(in.Files) > 0:
		return literal.Line(in.Files[0].Name, 60)
	}
	return in.API.Printer().Say(core.Say("chat.your_tap"))
}

func (in *interaction) replyWithError(err error) {
	phrase, isPhrase := errors.AsType[core.Phrase](err)
	if !isPhrase {
		in.recordFailure(err)
		phrase = core.Say("chat.failed").With("Error", literal.Line(in.Live.Current().Mask(err.Error()), 300))
	}
	if err := in.say(phrase); err != nil {
		in.recordFailure(err)
	}
}

// recordFailure is for an error that is not the sender's mistake.
func (in *interaction) recordFailure(err error) {
	in.Troubles.Record(core.Say("trouble.input_failed").With("Input", in.quoted()).Because(err))
}

func (in *interaction) finish(tx *core.Tx) error {
	for _, notice := range in.replies {
		in.Outbox.Post(tx, notice)
	}
	if in.revision != nil {
		in.Outbox.Revise(tx, *in.About, *in.revision)
	}
	if in.Press != nil && in.About != nil && isOnCard(in.Press.Verb) {
		in.Outbox.Adopt(tx, *in.About, core.RequestID(in.Press.Target))
	}
	in.finishChoice(tx)
	tx.MarkDone(in.ID)
	return nil
}

// releaseAndAcknowledge unblocks later inputs, and then acknowledges this one to the service in the
// background. A handler calls it before anything slow.
func (in *interaction) releaseAndAcknowledge() {
	in.release()
	if in.responded {
		return
	}
	in.responded = true
	input, response := in.Input, in.response
	in.background.Go(func() {
		ctx, cancel := context.WithTimeout(in.ctx, respondTimeout)
		defer cancel()
		if err := in.transport.Respond(ctx, input, response); err != nil {
			// The input has had its effect, and the service shows the sender that no acknowledgement came.
			slog.Debug("acknowledging a chat input", "input", input.ID, "error", err)
		}
	})
}

// reply adds a notice to the answer. It goes where the input came from, unless it says otherwise.
func (in *interaction) reply(notice core.Notice) {
	notice.Kind, notice.Urgency, notice.At = core.ReplyNotice, core.Awaited, in.Clock.Now()
	notice.To = cmp.Or(notice.To, in.From)
	in.replies = append(in.replies, notice)
}

// write answers with a new message.
func (in *interaction) write(write func(*cards.Sheet)) error {
	message, err := in.render(write)
	if err == nil {
		in.reply(core.Notice{Message: &message})
	}
	return err
}

// say answers with a line, and a row of buttons if any. A line alone is sent even if the store cannot be read.
func (in *interaction) say(phrase core.Phrase, presses ...core.Press) error {
	err := in.write(func(s *cards.Sheet) {
		s.Line(phrase)
		s.Row(buttons(s, presses...)...)
	})
	if err == nil || len(presses) > 0 {
		return err
	}
	sheet := cards.NewSheet(in.Outbox.RememberedSettings(), in.Live, in.Clock)
	sheet.Line(phrase)
	in.reply(core.Notice{Message: &sheet.Message})
	return nil
}

// show answers a command with a new message, and a button by replacing the message that has it.
func (in *interaction) show(write func(*cards.Sheet)) error {
	if !in.isTap() || in.About == nil {
		return in.write(write)
	}
	message, err := in.render(write)
	if err == nil {
		in.revision = &message
	}
	return err
}

// confirm answers a tap with a toast, and anything typed with a message.
func (in *interaction) confirm(phrase core.Phrase) error {
	if !in.isTap() {
		return in.say(phrase)
	}
	in.response.Toast = literal.Line(in.API.Printer().Say(phrase), toastLength)
	return nil
}

// openForm asks the sender for a text. The text arrives as a new input with the same press, and Form set.
func (in *interaction) openForm(title, label core.Phrase) error {
	printer := in.API.Printer()
	in.response.Form = &core.Form{Title: printer.Say(title), Label: printer.Say(label), Press: *in.Press}
	in.response.Form.InPrivate = printer.Say(core.Say("chat.form_in_private"))
	return nil
}

func (in *interaction) isTap() bool { return in.Press != nil && !in.Form }

// isPrivate reports whether the input came from a private chat, which only the sender reads.
func (in *interaction) isPrivate() bool {
	return in.From.Chat == ""
}

func buttons(s *cards.Sheet, presses ...core.Press) []core.Button {
	row := make([]core.Button, len(presses))
	for i, press := range presses {
		row[i] = s.Button(press)
	}
	return row
}
