package nats

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/mailbox"
)

// postTimeout is how long a sender waits for the daemon before the letter is kept for later.
const postTimeout = 3 * time.Second

// SendMail gives a letter to the daemon, which may refuse it. While that cannot be done, or would
// overtake earlier letters, it keeps the letter for later and returns it with no ID.
func (w *Worker) SendMail(_ core.Actor, mail core.Mail) (core.Mail, error) {
	// The key makes it harmless to keep a letter whose answer alone was lost.
	mail.Key, mail.Text = cmp.Or(mail.Key, rand.Text()), w.Live.Current().Mask(mail.Text)
	if err := mailbox.Check(mail); err != nil {
		return mail, err
	}
	if c, _ := w.currentLink(); c != nil {
		answer, err := w.post(c, mail)
		if err == nil && !answer.Early || isRefusal(err) {
			return answer.Mail, err
		}
		if err != nil {
			c.drop(err)
		}
	}
	if w.outbox.pendingMail.Load() >= mailbox.MaxQueueDepth {
		return mail, core.Say("nats.mail_full").Counting(mailbox.MaxQueueDepth)
	}
	mail.Sent = time.Now()
	return mail, w.enqueue(workerMessage{Mail: &mail})
}

// post gives the letters that were kept some time to arrive first.
func (w *Worker) post(c *link, mail core.Mail) (postAnswer, error) {
	last, err := core.Read(w.Store, func(tx *core.Tx) packetID { return outboxCell(tx).Get().LastMail })
	if err != nil {
		return postAnswer{}, err
	}
	for began, retry := time.Now(), (retrier{}); ; retry.wait(c.ctx, nil) {
		answer, err := postCall.ask(c.ctx, c.conn, w.Name, postTimeout, postRequest{Mail: mail, Origin: w.outbox.origin, After: last})
		if err != nil || !answer.Early || time.Since(began) > postTimeout/2 {
			return answer, err
		}
	}
}

// MailHistory lists the last letters to a recipient, read or not, oldest first.
func (w *Worker) MailHistory(name string, limit int) (messages []core.Mail, _ error) {
	c := w.awaitLinkBriefly(context.Background())
	if c == nil {
		return nil, core.ErrUnlinked
	}
	for question := (historyRequest{Name: name, Limit: limit}); ; question.After = messages[len(messages)-1].ID {
		page, err := historyCall.ask(c.ctx, c.conn, w.Name, callTimeout, question)
		if err != nil || len(page) == 0 {
			return messages, refusalOrUnlinked(err)
		}
		messages = append(messages, page...)
	}
}

// ReadMail delivers what is new in a queue. It fails while the queue has a reader on any machine.
func (w *Worker) ReadMail(ctx context.Context, name string, deliver engine.Deliver) error {
	ctx, seat, err := w.readers.Sit(ctx, name, false)
	if err != nil {
		return err
	}
	defer seat.Leave()
	c := w.awaitLinkBriefly(ctx)
	if c == nil {
		return core.ErrUnlinked
	}
	r := &reader{Worker: w, name: name, deliver: deliver}
	return r.result(ctx, refusalOrUnlinked(r.read(ctx, c)))
}

// WatchMail delivers a queue's letters as they come. It outlasts a link that is down, but then
// yields to a watcher that came meanwhile.
func (w *Worker) WatchMail(ctx context.Context, name string, deliver engine.Deliver) error {
	if err := mailbox.CheckName(name); err != nil {
		return err
	}
	ctx, seat, err := w.readers.Sit(ctx, name, true)
	if err != nil {
		return err
	}
	defer seat.Leave()
	r := &reader{Worker: w, name: name, deliver: deliver, watch: true, takeOver: true}
	for retry := (retrier{}); ; retry.wait(ctx, nil) {
		c := w.awaitLink(ctx)
		if c == nil {
			return context.Cause(ctx)
		}
		if err := r.result(ctx, r.read(ctx, c)); isRefusal(err) || r.failure != nil || ctx.Err() != nil {
			return err
		}
		if c.ctx.Err() != nil {
			retry = retrier{}
		}
	}
}

// awaitLinkBriefly allows for a worker that has only just started.
func (w *Worker) awaitLinkBriefly(ctx context.Context) *link {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return w.awaitLink(ctx)
}

func refusalOrUnlinked(err error) error {
	if err != nil && !isRefusal(err) {
		return core.ErrUnlinked
	}
	return err
}

// reader is one command that reads a queue on this machine.
type reader struct {
	*Worker
	name            string
	deliver         engine.Deliver
	watch, takeOver bool
	// failure is why deliver can take no more.
	failure error
}

func (r *reader) result(ctx context.Context, err error) error {
	return cmp.Or(context.Cause(ctx), r.failure, err)
}

// read holds the queue at the daemon until the reading is done, or something fails.
func (r *reader) read(ctx context.Context, c *link) error {
	linked, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()

	request := readRequest{Name: r.name, Reader: rand.Text(), Open: true, Watch: r.watch, TakeOver: r.takeOver}
	defer func() {
		request.Open, request.Close = false, true
		// The daemon lets go of a reader that it does not hear from.
		_, _ = readCall.ask(c.ctx, c.conn, r.Name, receiptTimeout, request)
	}()
	for r.failure == nil && linked.Err() == nil {
		answer, err := readCall.ask(linked, c.conn, r.Name, readWait+callTimeout, request)
		request.Open, request.Written = false, nil
		if err != nil || answer.Done {
			return err
		}
		r.takeOver = false
		if len(answer.Messages) > 0 {
			request.Written = new(r.write(ctx, answer.Messages))
		}
	}
	return linked.Err()
}

// write counts as written, and does not repeat, the letters that come again for want of a receipt.
func (r *reader) write(ctx context.Context, messages []core.Mail) (written int) {
	r.mu.Lock()
	before := r.unconfirmed[r.name]
	r.mu.Unlock()
	isRepeat := func(old core.Mail) bool {
		return old.ID == messages[written].ID && old.Sent.Equal(messages[written].Sent)
	}
	for written < len(messages) && slices.ContainsFunc(before, isRepeat) {
		written++
	}
	if written < len(messages) {
		var fresh int
		fresh, r.failure = r.deliver(ctx, messages[written:])
		written += fresh
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unconfirmed[r.name] = messages[:written]
	return written
}
