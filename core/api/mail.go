package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/mailbox"
)

var (
	// SendMail puts a message in a mailbox.
	SendMail = compound("mail.send", OwnerAndJobCommands, sendMail)
	// ReadMail hands what is in a queue now to the caller's Deliver. It fails while the queue has another reader.
	ReadMail = compound("mail.read", OwnerOnly, readMail)
	// WatchMail hands over a queue's messages as they come, and returns why it no longer can.
	WatchMail = compound("mail.watch", OwnerOnly, watchMail)
	// MailHistory lists the last messages to a recipient, read or not, oldest first. It takes nothing.
	MailHistory = compound("mail.history", OwnerOnly, mailHistory)
	// MailExchange lists the last messages to and from a mailbox, oldest first. It takes nothing.
	MailExchange = query("mail.exchange", OwnerOnly, mailExchange)
	// SuggestMailbox gives the name that a reader very likely meant to type, or "".
	SuggestMailbox = query("mail.suggest", OwnerOnly, suggestMailbox)

	mailOps = []Operation{SuggestMailbox, MailExchange}
)

// MailOperations are those that need only Service.Mailbox.
func MailOperations() []Operation { return []Operation{SendMail, ReadMail, WatchMail, MailHistory} }

// Mailbox is implemented by the engine, which documents these methods, and by a worker's link to the engine.
type Mailbox interface {
	SendMail(by core.Actor, mail core.Mail) (core.Mail, error)
	ReadMail(ctx context.Context, name string, deliver engine.Deliver) error
	WatchMail(ctx context.Context, name string, deliver engine.Deliver) error
	MailHistory(name string, limit int) ([]core.Mail, error)
}

// Mail is one message of the mailbox.
type Mail struct {
	ID   core.MailID `json:"id,string"`
	From string      `json:"from"`
	To   string      `json:"to"`
	Text string      `json:"text"`
	Sent time.Time   `json:"sent"`
	// Unread, which only MailExchange sets, says that the message is still in its queue.
	Unread bool `json:"unread,omitempty"`
	// NoReader and Near, which only SendMail sets, say that nobody is known to read the mailbox, and which name may
	// have been meant.
	NoReader bool   `json:"no_reader,omitempty"`
	Near     string `json:"did_you_mean,omitempty"`
}

// Warning is what to tell the sender of a message that has NoReader.
func (m Mail) Warning() core.Phrase { return mailbox.NoReaderWarning(m.To, m.Near) }

// NewMail is a message to send.
type NewMail struct {
	// From is the owner unless it is set, or the job of a caller that is AsJobCommand.
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	Text string `json:"text"`
	// Key, if set, makes sending the same again change nothing.
	Key string `json:"key,omitempty"`
}

// Queue names a recipient's mail.
type Queue struct {
	Name string `json:"name"`
	// TakeOver has WatchMail end the queue's present reader. Without it, WatchMail fails while there is one.
	TakeOver bool `json:"take_over,omitempty"`
	// Limit bounds MailHistory and MailExchange. Zero is no limit.
	Limit int `json:"limit,omitempty"`
}

func mailRecord(mail core.Mail) Mail {
	return Mail{
		ID: mail.ID, From: mail.From, To: mail.To, Text: mail.Text, Sent: mail.Sent,
		NoReader: mail.NoReader, Near: mail.Near,
	}
}

func sendMail(c *call, mail NewMail) (Mail, error) {
	if c.caller.Role == AsJobCommand && core.SameName(mail.From, core.OwnerMailbox) {
		return Mail{}, core.Say("control.not_as_owner")
	}
	from := cmp.Or(mail.From, c.caller.Job, core.OwnerMailbox)
	sent, err := c.Mailbox.SendMail(c.caller.Actor, core.Mail{
		Key: mail.Key, From: from, To: mail.To, Text: mail.Text, Job: c.caller.Job,
	})
	return mailRecord(sent), err
}

func (c *call) deliver(ctx context.Context, messages []core.Mail) (int, error) {
	return c.caller.Deliver(ctx, recordsOf(messages, mailRecord))
}

func readMail(c *call, queue Queue) (None, error) {
	return None{}, c.Mailbox.ReadMail(c.ctx, queue.Name, c.deliver)
}

func watchMail(c *call, queue Queue) (None, error) {
	// Mailbox.WatchMail always takes over. Reading first makes the call fail if the queue has another reader.
	if !queue.TakeOver {
		if _, err := readMail(c, queue); err != nil {
			return None{}, err
		}
	}
	return None{}, c.Mailbox.WatchMail(c.ctx, queue.Name, c.deliver)
}

func mailHistory(c *call, queue Queue) ([]Mail, error) {
	messages, err := c.Mailbox.MailHistory(queue.Name, Listing{Limit: queue.Limit}.limit())
	return recordsOf(messages, mailRecord), err
}

func mailExchange(tx *opTx, queue Queue) ([]Mail, error) {
	if err := mailbox.CheckName(queue.Name); err != nil {
		return nil, err
	}
	limit := Listing{Limit: queue.Limit}.limit()
	messages := slices.Concat(
		core.Page(tx.Mail().NewestIn(core.MailFor(queue.Name)), 0, limit),
		core.Page(tx.Mail().NewestIn(core.MailFrom(queue.Name)), 0, limit),
	)
	slices.SortFunc(messages, func(a, b core.Mail) int { return cmp.Compare(a.ID, b.ID) })
	messages = slices.CompactFunc(messages, func(a, b core.Mail) bool { return a.ID == b.ID })
	return recordsOf(messages[max(len(messages)-limit, 0):], func(mail core.Mail) Mail {
		record := mailRecord(mail)
		record.Unread = mail.Taken.IsZero()
		return record
	}), nil
}

func suggestMailbox(tx *opTx, typed string) (string, error) {
	return mailbox.Mistyped(tx.Tx, typed), nil
}
