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

// postTimeout is how long SendMail waits for the daemon before it queues the mail for later.
const postTimeout = 3 * time.Second

// SendMail gives mail to the daemon, which may refuse it. If the daemon cannot be reached, or the mail would
// overtake some that is still queued, it is queued in the outbox and returned with no ID.
func (w *Worker) SendMail(_ core.Actor, mail core.Mail) (core.Mail, error) {
	// If only the daemon's answer is lost, the mail is queued and arrives again. The key lets the daemon drop
	// that repeat.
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

// post calls the daemon, and tries again for a short while if earlier mail from the outbox has yet to arrive.
func (w *Worker) post(c *link, mail core.Mail) (postAnswer, error) {
	last, err := core.Read(w.Store, func(tx *core.Tx) packetID { return outboxCell(tx).Get().LastMail })
	if err != nil {
		return postAnswer{}, err
	}
	request := postRequest{Mail: mail, Origin: w.outbox.origin, After: last}
	began := time.Now()
	for retry := (retrier{}); ; retry.wait(c.ctx, nil) {
		answer, err := postCall.ask(c.ctx, c.conn, w.Name, postTimeout, request)
		if err != nil || !answer.Early || time.Since(began) > postTimeout/2 {
			return answer, err
		}
	}
}

// MailHistory lists the last messages to a recipient, read or not, oldest first.
func (w *Worker) MailHistory(name string, limit int) (messages []core.Mail, _ error) {
	c := w.awaitLinkBriefly(context.Background())
	if c == nil {
		return nil, core.ErrUnlinked
	}
	request := historyRequest{Name: name, Limit: limit}
	for {
		page, err := historyCall.ask(c.ctx, c.conn, w.Name, callTimeout, request)
		if err != nil || len(page) == 0 {
			return messages, refusalOrUnlinked(err)
		}
		messages = append(messages, page...)
		request.After = page[len(page)-1].ID
	}
}

// ReadMail delivers what is new in a queue. It fails while the queue has a reader on any machine.
func (w *Worker) ReadMail(ctx context.Context, name string, deliver engine.Deliver) error {
	ctx, held, err := w.readers.Acquire(ctx, name, false)
	if err != nil {
		return err
	}
	defer held.Release()
	c := w.awaitLinkBriefly(ctx)
	if c == nil {
		return core.ErrUnlinked
	}
	r := &reader{Worker: w, name: name, deliver: deliver}
	return r.result(ctx, refusalOrUnlinked(r.read(ctx, c)))
}

// WatchMail delivers a queue's messages as they come. It goes on after the link has been down, unless another
// watcher has taken the queue meanwhile.
func (w *Worker) WatchMail(ctx context.Context, name string, deliver engine.Deliver) error {
	if err := mailbox.CheckName(name); err != nil {
		return err
	}
	ctx, held, err := w.readers.Acquire(ctx, name, true)
	if err != nil {
		return err
	}
	defer held.Release()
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

// awaitLinkBriefly waits a second for a link, which allows for a worker that has only just started.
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
		// If this fails, the daemon ends the reader by itself after readerLife.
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

// write delivers messages and returns how many were written out. Those that come again because their receipt was
// lost are counted, but not delivered twice.
func (r *reader) write(ctx context.Context, messages []core.Mail) (written int) {
	r.mu.Lock()
	before := r.unconfirmed[core.FoldName(r.name)]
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
	r.unconfirmed[core.FoldName(r.name)] = messages[:written]
	return written
}
