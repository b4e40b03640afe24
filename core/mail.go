package core

import "time"

// OwnerMailbox is the recipient whose mail goes to the chats.
const OwnerMailbox = "owner"

// MailID orders mail.
type MailID uint64

// Mail is one message in the mailbox.
type Mail struct {
	ID MailID `json:"id"`
	// Key is chosen by the sender. Sending again with the same key changes nothing.
	Key  string    `json:"key,omitempty"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Text string    `json:"text"`
	Sent time.Time `json:"sent"`
	// Hops counts the messages in the chain of quick replies that led to this one. It detects mail loops.
	Hops int `json:"hops,omitempty"`
	// ChainBegan is when that count began.
	ChainBegan time.Time `json:"chain_began,omitzero"`
	// AcceptedOffline says that a worker accepted the message while its link was down, so that a full
	// queue must not refuse it.
	AcceptedOffline bool `json:"-"`
	// Taken is when the reader had it. Until then it stays in the queue.
	Taken time.Time `json:"taken,omitzero"`
}

// MailFor is the index of all stored messages to one recipient.
func MailFor(name string) Index[Mail] { return Index[Mail]("to/" + FoldName(name)) }

// UnreadMailFor is the index of one recipient's queue.
func UnreadMailFor(name string) Index[Mail] { return Index[Mail]("unread/" + FoldName(name)) }

// MailWithKey is the index that finds a repeat.
func MailWithKey(key string) Index[Mail] { return Index[Mail]("key/" + key) }

var mailMessages = &Schema[MailID, Mail]{
	Name: "letter",
	ID:   func(m Mail) MailID { return m.ID },
	Key:  NumberKey[MailID],
	Indexes: func(m Mail) []Index[Mail] {
		indexes := []Index[Mail]{MailFor(m.To)}
		if m.Key != "" {
			indexes = append(indexes, MailWithKey(m.Key))
		}
		if m.Taken.IsZero() {
			indexes = append(indexes, UnreadMailFor(m.To))
		}
		return indexes
	},
}

// Mail holds unread mail, and read mail until it expires.
func (tx *Tx) Mail() Table[MailID, Mail] { return mailMessages.In(tx) }

// AddMail numbers and stores a message.
func (tx *Tx) AddMail(mail Mail) Mail {
	mail.ID = NextNumber[MailID](tx, mailMessages.Name)
	tx.Mail().Put(mail)
	return mail
}

// MailQueue sums up one recipient's unread mail. It exists only while there is some.
type MailQueue struct {
	Name   string    `json:"name"`
	Depth  int       `json:"depth"`
	Oldest time.Time `json:"oldest"`
	// Moved is when the queue began or was last read from.
	Moved time.Time `json:"moved"`
	// Stalled says that the owner has been told that nobody reads it.
	Stalled bool `json:"stalled,omitempty"`
}

var mailQueues = &Schema[string, MailQueue]{
	Name: "mail-queue",
	ID:   func(q MailQueue) string { return q.Name },
	Key:  FoldName,
}

// MailQueues holds the queues that are not empty.
func (tx *Tx) MailQueues() Table[string, MailQueue] { return mailQueues.In(tx) }

// ErrUnlinked is the error of a worker's mail commands for as long as it cannot reach the daemon.
var ErrUnlinked = Say("nats.unlinked")
