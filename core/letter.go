package core

import "time"

// OwnerMailbox is the recipient whose mail goes to the chats.
const OwnerMailbox = "owner"

// LetterID orders mail.
type LetterID uint64

// Letter is one message in the mailbox.
type Letter struct {
	ID LetterID `json:"id"`
	// Key is chosen by the sender. Sending again with the same key changes nothing.
	Key  string    `json:"key,omitempty"`
	From string    `json:"from"`
	To   string    `json:"to"`
	Text string    `json:"text"`
	Sent time.Time `json:"sent"`
	// Hops counts the letters of the chain of quick answers that led to this one.
	Hops int `json:"hops,omitempty"`
	// ChainBegan is when that count began.
	ChainBegan time.Time `json:"chain_began,omitzero"`
	// Promised says that a worker accepted the letter while its link was down, so that a full
	// queue must not refuse it.
	Promised bool `json:"-"`
	// Taken is when the reader had it. Until then it stays in the queue.
	Taken time.Time `json:"taken,omitzero"`
}

// LettersTo is the index of all stored letters to one recipient.
func LettersTo(name string) Index[Letter] { return Index[Letter]("to/" + name) }

// UnreadLettersTo is the index of one recipient's queue.
func UnreadLettersTo(name string) Index[Letter] { return Index[Letter]("unread/" + name) }

// LettersWithKey is the index that finds a repeat.
func LettersWithKey(key string) Index[Letter] { return Index[Letter]("key/" + key) }

var letters = &schema[LetterID, Letter]{
	name: "letter",
	id:   func(l Letter) LetterID { return l.ID },
	key:  numberKey[LetterID],
	indexes: func(l Letter) []Index[Letter] {
		indexes := []Index[Letter]{LettersTo(l.To)}
		if l.Key != "" {
			indexes = append(indexes, LettersWithKey(l.Key))
		}
		if l.Taken.IsZero() {
			indexes = append(indexes, UnreadLettersTo(l.To))
		}
		return indexes
	},
}

// Letters holds unread mail, and read mail until it expires.
func (tx *Tx) Letters() Table[LetterID, Letter] { return Table[LetterID, Letter]{tx, letters} }

// AddLetter numbers and stores a letter.
func (tx *Tx) AddLetter(letter Letter) Letter {
	letter.ID = nextNumber[LetterID](tx, letters.name)
	tx.Letters().Put(letter)
	return letter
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

var mailQueues = &schema[string, MailQueue]{
	name: "mail-queue",
	id:   func(q MailQueue) string { return q.Name },
	key:  textKey[string],
}

// MailQueues holds the queues that are not empty.
func (tx *Tx) MailQueues() Table[string, MailQueue] { return Table[string, MailQueue]{tx, mailQueues} }
