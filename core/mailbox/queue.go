// Package mailbox keeps one durable, ordered queue of messages for each recipient.
package mailbox

import (
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/txn"
)

// The mailbox's limits.
const (
	MaxMailBytes  = 64 << 10
	MaxQueueDepth = 10_000
	// Batch is the most messages that are handed over at once. Together they hold at most MaxMailBytes.
	Batch = 50

	maxKeyBytes = 200
)

var validName = core.LazyRegexp(`^[\pL\pN][\pL\pN_.@-]*$`)

// CheckName refuses what cannot name a sender or a recipient.
func CheckName(name string) error {
	const maxBytes = 64
	if len(name) > maxBytes || !validName().MatchString(name) {
		return core.Say("error.mail_name").With("Name", name).Counting(maxBytes)
	}
	return nil
}

// Spelling gives the name of the owner's or a job's mailbox as Veglia spells it, and any other as it was typed.
func Spelling(cfg *config.Config, typed string) string {
	if core.SameName(typed, core.OwnerMailbox) {
		return core.OwnerMailbox
	}
	return cfg.Spelling(typed)
}

// Check refuses a message that no queue would take.
func Check(mail core.Mail) error {
	switch {
	case strings.TrimSpace(mail.Text) == "":
		return core.Say("error.mail_empty")
	case len(mail.Text) > MaxMailBytes:
		return core.Say("error.mail_size").Counting(MaxMailBytes)
	case len(mail.Key) > maxKeyBytes:
		return core.Say("error.mail_key").Counting(maxKeyBytes)
	}
	if err := CheckName(mail.From); err != nil {
		return err
	}
	return CheckName(mail.To)
}

// Send appends a message to its recipient's queue. The owner's mail goes to the chats instead. If the same sender
// has already used the key for the same recipient, Send stores nothing and returns that first message.
func Send(tx *txn.Tx, mail core.Mail) (core.Mail, error) {
	if err := Check(mail); err != nil {
		return mail, err
	}
	mail.From, mail.To = Spelling(tx.Config, mail.From), Spelling(tx.Config, mail.To)
	for first := range tx.Mail().In(core.MailWithKey(mail.Key)) {
		if core.SameName(first.From, mail.From) && core.SameName(first.To, mail.To) {
			return first, nil
		}
	}
	mail.Text, mail.Sent, mail.Taken = tx.Config.Mask(mail.Text), tx.Now, time.Time{}
	mail.Hops, mail.ChainBegan = chain(tx, mail.From)
	if mail.To == core.OwnerMailbox {
		tx.Post(core.Notice{Kind: core.MessageNotice, From: mail.From, Markdown: mail.Text})
		mail.Taken = tx.Now
		return tx.AddMail(mail), nil
	}
	queue, found := tx.MailQueues().Get(mail.To)
	if !found {
		queue = core.MailQueue{Name: mail.To, Oldest: tx.Now, Moved: tx.Now}
	}
	if queue.Depth >= MaxQueueDepth && !mail.AcceptedOffline {
		return mail, core.Say("error.mail_full").With("Name", mail.To).Counting(MaxQueueDepth)
	}
	if err := checkLoop(tx, mail); err != nil {
		return mail, err
	}
	queue.Depth++
	tx.MailQueues().Put(queue)
	return tx.AddMail(mail), nil
}

// Unread lists the first messages of a queue, and leaves them in it.
func Unread(tx *core.Tx, name string) (messages []core.Mail) {
	if _, found := tx.MailQueues().Get(name); !found {
		return nil
	}
	size := 0
	for mail := range tx.Mail().In(core.UnreadMailFor(name)) {
		size += len(mail.Text)
		if len(messages) == Batch || len(messages) > 0 && size > MaxMailBytes {
			break
		}
		messages = append(messages, mail)
	}
	return messages
}

// IDs lists the ids of some messages.
func IDs(messages []core.Mail) []core.MailID {
	ids := make([]core.MailID, len(messages))
	for i, mail := range messages {
		ids[i] = mail.ID
	}
	return ids
}

// Take removes messages from a queue, once their reader has them. They stay in the history.
func Take(tx *txn.Tx, name string, ids []core.MailID) {
	queue, _ := tx.MailQueues().Get(name)
	before := queue.Depth
	for _, id := range ids {
		if mail, found := tx.Mail().Get(id); found && core.SameName(mail.To, name) && mail.Taken.IsZero() {
			mail.Taken = tx.Now
			tx.Mail().Put(mail)
			queue.Depth--
		}
	}
	if queue.Depth == before {
		return
	}
	if queue.Stalled {
		tx.Alert(core.Say("alert.mail_moving").With("Name", name))
	}
	if queue.Depth == 0 {
		tx.MailQueues().Delete(name)
		return
	}
	oldest, _ := core.First(tx.Mail().In(core.UnreadMailFor(name)))
	queue.Oldest, queue.Moved, queue.Stalled = oldest.Sent, tx.Now, false
	tx.MailQueues().Put(queue)
}
