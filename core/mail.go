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
	// Job is the job whose run wrote it, under whatever name. It is empty for a writer outside Veglia.
	Job string `json:"job,omitempty"`
	MailChain
	// AcceptedOffline says that a worker accepted the message while its link was down, so that a full
	// queue must not refuse it.
	AcceptedOffline bool `json:"-"`
	// Taken is when the reader had it. Until then it stays in the queue.
	Taken time.Time `json:"taken,omitzero"`

	// NoReader and Near are for the sender, and are not stored. NoReader says that nobody is known to read the
	// mailbox, and Near is the name that may have been meant.
	NoReader bool   `json:"no_reader,omitempty"`
	Near     string `json:"near,omitempty"`
}

// ChainID numbers chains of mail in the order in which they began.
type ChainID uint64

// MailChain is a place in a chain: the messages that lead, each to the next, from something that a person or a
// slot did.
type MailChain struct {
	Chain ChainID `json:"chain,omitempty"`
	// Length counts the chain's messages up to here.
	Length int `json:"length,omitempty"`
	// Hops counts only the latest of them: those since HopsSince.
	Hops      int       `json:"hops,omitempty"`
	HopsSince time.Time `json:"chain_began,omitzero"`
	// Asked is the mailbox that the owner wrote to, if that led here, and Origin the chat in which they wrote.
	Asked  string  `json:"asked,omitempty"`
	Origin Address `json:"origin,omitzero"`
}

// MailFor is the index of all stored messages to one recipient.
func MailFor(name string) Index[Mail] { return Index[Mail]("to/" + FoldName(name)) }

// MailFrom is the index of all stored messages from one sender.
func MailFrom(name string) Index[Mail] { return Index[Mail]("from/" + FoldName(name)) }

// UnreadMailFor is the index of one recipient's queue.
func UnreadMailFor(name string) Index[Mail] { return Index[Mail]("unread/" + FoldName(name)) }

// MailWithKey is the index that finds a repeat.
func MailWithKey(key string) Index[Mail] { return Index[Mail]("key/" + key) }

var mailMessages = &Schema[MailID, Mail]{
	Name: "letter",
	ID:   func(m Mail) MailID { return m.ID },
	Key:  NumberKey[MailID],
	Indexes: func(m Mail) []Index[Mail] {
		indexes := []Index[Mail]{MailFor(m.To), MailFrom(m.From)}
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
	// Held counts the messages at its end that no reader is given, since their chain was stopped. HeldBecause tells
	// the owner so.
	Held        int    `json:"held,omitempty"`
	HeldBecause Phrase `json:"held_because,omitzero"`
	// SinglyUntil is the last of some messages that a model refused together. Each is now given alone.
	SinglyUntil MailID `json:"singly_until,omitempty"`
}

// Readable counts the messages that a reader can take.
func (q MailQueue) Readable() int { return q.Depth - q.Held }

var mailQueues = &Schema[string, MailQueue]{
	Name: "mail-queue",
	ID:   func(q MailQueue) string { return q.Name },
	Key:  FoldName,

	Substitute: queueOfUnread,
}

// MailQueues holds the queues that are not empty.
func (tx *Tx) MailQueues() Table[string, MailQueue] { return mailQueues.In(tx) }

// ErrUnlinked is the error of a worker's mail commands for as long as it cannot reach the daemon.
var ErrUnlinked = Say("nats.unlinked")
