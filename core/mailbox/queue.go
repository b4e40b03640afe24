// Package mailbox keeps one durable, ordered queue of messages for each recipient.
package mailbox

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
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
// has already used the key for the same recipient, Send stores nothing and returns that first message. Of the
// message's MailChain, only Asked and Origin may be given.
//
// After a HeldError the transaction must still commit. After any other error nothing has changed.
func Send(tx *txn.Tx, mail core.Mail) (core.Mail, error) {
	if err := Check(mail); err != nil {
		return mail, err
	}
	if first, isRepeat := findRepeat(tx, mail); isRepeat {
		return first, nil
	}
	mail = core.Mail{
		Key: mail.Key, From: Spelling(tx.Config, mail.From), To: Spelling(tx.Config, mail.To), Job: mail.Job,
		Text: tx.Config.Mask(mail.Text), Sent: tx.Now, AcceptedOffline: mail.AcceptedOffline,
		MailChain: core.MailChain{Asked: mail.Asked, Origin: mail.Origin},
	}
	noReader, near, err := checkRecipient(tx, mail)
	if err != nil {
		return mail, err
	}
	queue, found := tx.MailQueues().Get(mail.To)
	if !found {
		queue = core.MailQueue{Oldest: tx.Now, Moved: tx.Now}
	}
	// The owner's message is what frees held mail, so a queue that is full of that must take it.
	mustFit := mail.AcceptedOffline || queue.Held > 0 && mail.From == core.OwnerMailbox
	if queue.Depth >= MaxQueueDepth && !mustFit {
		return mail, core.Say("error.mail_full").With("Name", mail.To).Counting(MaxQueueDepth)
	}
	MarkInUse(tx, mail.From)
	if mail.To == core.OwnerMailbox {
		return postToOwner(tx, mail), nil
	}
	mail, err = enqueue(tx, queue, mail)
	mail.NoReader, mail.Near = noReader, near
	return mail, err
}

func findRepeat(tx *txn.Tx, mail core.Mail) (core.Mail, bool) {
	if mail.Key == "" {
		return mail, false
	}
	for first := range tx.Mail().In(core.MailWithKey(mail.Key)) {
		if core.SameName(first.From, mail.From) && core.SameName(first.To, mail.To) {
			return first, true
		}
	}
	return mail, false
}

// enqueue stores a message at the end of a queue. One that is past a bound of its chain is held there. One that is
// not frees those before it, so that the queue keeps its order.
func enqueue(tx *txn.Tx, queue core.MailQueue, mail core.Mail) (_ core.Mail, err error) {
	mail.MailChain = placeInChain(tx, mail)
	if forSender, forOwner, isPast := pastBound(mail); isPast {
		queue, err = held(tx, queue, mail.Chain, forOwner), HeldError{forSender}
	} else {
		queue = released(tx, queue)
		arrive(tx, mail)
	}
	queue.Name = mail.To
	queue.Depth++
	tx.MailQueues().Put(queue)
	return tx.AddMail(mail), err
}

// Unread lists the first messages of a queue that are not held, and leaves them in it.
func Unread(tx *core.Tx, name string) (messages []core.Mail) {
	queue, _ := tx.MailQueues().Get(name)
	if queue.Readable() == 0 {
		return nil
	}
	size := 0
	for mail := range tx.Mail().In(core.UnreadMailFor(name)) {
		size += len(mail.Text)
		isAlone := len(messages) == 1 && messages[0].ID <= queue.SinglyUntil
		if len(messages) == min(Batch, queue.Readable()) || len(messages) > 0 && size > MaxMailBytes || isAlone {
			break
		}
		messages = append(messages, mail)
	}
	return messages
}

// SweepQueues is a sweep over every queue that holds mail.
func SweepQueues(
	dueAt func(*txn.Tx, core.MailQueue) time.Time, act func(*txn.Tx, core.MailQueue),
) txn.Sweep[core.MailQueue] {
	return txn.Sweep[core.MailQueue]{
		List: func(tx *txn.Tx) iter.Seq[core.MailQueue] { return tx.MailQueues().All() },
		Reread: func(tx *txn.Tx, queue core.MailQueue) (core.MailQueue, bool) {
			return tx.MailQueues().Get(queue.Name)
		},
		DueAt: dueAt, Act: act,
	}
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
	oldest, isLeft := core.First(tx.Mail().In(core.UnreadMailFor(name)))
	if !isLeft {
		tx.MailQueues().Delete(name)
		return
	}
	queue.Oldest, queue.Moved, queue.Stalled = oldest.Sent, tx.Now, false
	tx.MailQueues().Put(queue)
}

// Refused deals with messages that a reader's model refuses even in a new conversation, and that would block all that
// come after them. Several are given again one at a time. One alone leaves the queue, and the owner is told.
func Refused(tx *txn.Tx, name string, ids []core.MailID) {
	queue, found := tx.MailQueues().Get(name)
	switch {
	case !found || len(ids) == 0:
	case len(ids) > 1:
		queue.SinglyUntil = slices.Max(ids)
		tx.MailQueues().Put(queue)
	default:
		mail, _ := tx.Mail().Get(ids[0])
		Take(tx, name, ids)
		tx.Trouble(core.Say("alert.mail_refused").With("Name", name).With("From", mail.From).
			With("Text", literal.Line(tx.Config.Mask(mail.Text), 80)))
	}
}
