package mailbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// state is what is remembered about a mailbox, whether or not it holds mail.
type state struct {
	Name string `json:"name"`
	// InUse says that somebody has read the mailbox, or has written under its name.
	InUse bool `json:"in_use,omitempty"`
	// Last is the place in a chain that the next message from this name continues. It was reached at Received.
	Last     core.MailChain `json:"last,omitzero"`
	Received time.Time      `json:"received,omitzero"`
	// Answered is the newest message that the job's agent had been given when it last wrote to the owner, and
	// PassedOn the newest when it last wrote to anyone else.
	Answered core.MailID `json:"answered,omitempty"`
	PassedOn core.MailID `json:"passed_on,omitempty"`
}

var states = &core.Schema[string, state]{
	Name: "mailbox",
	ID:   func(s state) string { return s.Name },
	Key:  core.FoldName,
}

// stateOf returns a mailbox's state, and false with an empty one if it has none.
func stateOf(tx *txn.Tx, name string) (state, bool) {
	box, found := states.In(tx.Tx).Get(name)
	box.Name = name
	return box, found
}

func (s state) save(tx *txn.Tx) { states.In(tx.Tx).Put(s) }
