package control

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
)

// Letter is one message of the mailbox.
type Letter struct {
	ID   core.MailID `json:"id,string"`
	From string      `json:"from"`
	To   string      `json:"to"`
	Text string      `json:"text"`
	Sent time.Time   `json:"sent"`
}

// Mail is the mailbox: the engine, whose methods these are, or a worker's link to it.
type Mail interface {
	SendMail(by core.Actor, mail core.Mail) (core.Mail, error)
	ReadMail(ctx context.Context, name string, deliver engine.Deliver) error
	WatchMail(ctx context.Context, name string, deliver engine.Deliver) error
	MailHistory(name string, limit int) ([]core.Mail, error)
}

// WriteLetters writes letters out, in order, and counts those that it really wrote. Only they leave
// their queue.
type WriteLetters func([]Letter) (written int, err error)

type queueInput struct {
	Name     string `json:"name"`
	TakeOver bool   `json:"take_over,omitempty"`
	Limit    int    `json:"limit,omitempty"`
}

var (
	opSendMail    = operation[core.Mail, Letter]{"mail.send", ownerAndSteps}
	opReadMail    = operation[queueInput, nothing]{"mail.read", ownerAlone}
	opWatchMail   = operation[queueInput, nothing]{"mail.watch", ownerAlone}
	opMailHistory = operation[queueInput, []Letter]{"mail.history", ownerAlone}
)

// SendMail sends a letter's Text to its To. From and Key are optional.
func (c *Client) SendMail(ctx context.Context, mail core.Mail) (Letter, error) {
	return ask(ctx, c, opSendMail, mail)
}

// ReadMail hands over what is in a queue now. It fails while the queue has another reader.
func (c *Client) ReadMail(ctx context.Context, name string, write WriteLetters) error {
	_, err := converse(ctx, c, opReadMail, queueInput{Name: name}, write)
	return err
}

// WatchMail hands over a queue's letters as they come, and returns why it can no longer. Without
// takeOver it fails when the queue has another reader.
func (c *Client) WatchMail(ctx context.Context, name string, takeOver bool, write WriteLetters) error {
	_, err := converse(ctx, c, opWatchMail, queueInput{Name: name, TakeOver: takeOver}, write)
	return err
}

// MailHistory lists the last letters to a recipient, read or not, oldest first. It takes nothing.
// A limit of zero is all.
func (c *Client) MailHistory(ctx context.Context, name string, limit int) ([]Letter, error) {
	return ask(ctx, c, opMailHistory, queueInput{Name: name, Limit: limit})
}

func (s *Server) handleMail(mail Mail) {
	handle(s, opSendMail, func(c *call, typed core.Mail) (Letter, error) {
		if c.stepOf != "" && strings.EqualFold(typed.From, core.OwnerMailbox) {
			return Letter{}, core.Say("control.not_as_owner")
		}
		from := cmp.Or(typed.From, c.stepOf, core.OwnerMailbox)
		sent, err := mail.SendMail(c.actor, core.Mail{Key: typed.Key, From: from, To: typed.To, Text: typed.Text})
		return letterRecord(sent), err
	})
	handle(s, opReadMail, func(c *call, queue queueInput) (nothing, error) {
		return nothing{}, mail.ReadMail(c.ctx, queue.Name, c.deliver)
	})
	handle(s, opWatchMail, func(c *call, queue queueInput) (nothing, error) {
		// Reading is what fails while there is another reader.
		if !queue.TakeOver {
			if err := mail.ReadMail(c.ctx, queue.Name, c.deliver); err != nil {
				return nothing{}, err
			}
		}
		return nothing{}, mail.WatchMail(c.ctx, queue.Name, c.deliver)
	})
	handle(s, opMailHistory, func(_ *call, queue queueInput) ([]Letter, error) {
		messages, err := mail.MailHistory(queue.Name, listing{Limit: queue.Limit}.page().Limit)
		return recordsOf(messages, letterRecord), err
	})
}

// deliver sends letters and waits for their receipt. Once ctx ends, the caller has partingTime left
// to confirm what it was writing, so that the next reader neither repeats it nor waits for ever.
func (c *call) deliver(ctx context.Context, messages []core.Mail) (written int, _ error) {
	late, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		_ = c.link.SetWriteDeadline(time.Now().Add(partingTime))
		time.AfterFunc(partingTime, giveUp)
	})()
	if c.link.send(reply{Letters: recordsOf(messages, letterRecord)}) != nil {
		return 0, ErrLost
	}
	select {
	case confirmed := <-c.receipts:
		if written = max(confirmed.Written, 0); written == len(messages) {
			return written, nil
		}
	case <-late.Done():
		// There is still the reason to send.
		_ = c.link.SetWriteDeadline(time.Now().Add(partingTime))
	}
	return written, ErrLost
}

func letterRecord(mail core.Mail) Letter {
	return Letter{ID: mail.ID, From: mail.From, To: mail.To, Text: mail.Text, Sent: mail.Sent}
}
