package mailbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// A chain is stopped after MaxReplies replies to its first message, or after MaxHops messages within HopSpan.
const (
	MaxReplies = 100
	MaxHops    = 30
	HopSpan    = 30 * time.Minute
)

// outsideSilence is how long after its last mail a writer outside Veglia begins a new chain. Veglia cannot see the
// person or the timer that starts such a writer, and what comes this late is not a reaction to that mail.
const outsideSilence = 12 * time.Hour

// HeldError says that a message is past a bound of its chain. Unlike any other error of Send, it comes with a change
// that must be committed: the message is stored, and waits for the owner.
type HeldError struct{ Why core.Phrase }

func (e HeldError) Error() string { return e.Why.Error() }

// Unwrap gives the phrase for the sender.
func (e HeldError) Unwrap() error { return e.Why }

// BeginChain has a job's next message begin a new chain, and frees the mail that is held for the job. Call it when
// a person or a slot starts the job. The job's children, steps, resumptions and follow-ups then write in that chain.
func BeginChain(tx *txn.Tx, job string) {
	if box, found := stateOf(tx, job); found {
		box.Last = newChain(tx)
		box.save(tx)
	}
	if queue, _ := tx.MailQueues().Get(job); queue.Held > 0 {
		tx.MailQueues().Put(released(tx, queue))
	}
}

func newChain(tx *txn.Tx) core.MailChain {
	return core.MailChain{Chain: core.NextNumber[core.ChainID](tx.Tx, "mail-chain")}
}

// placeInChain gives a new message its place: after the last that its writer received, or first in a new chain.
func placeInChain(tx *txn.Tx, mail core.Mail) core.MailChain {
	writer, _ := stateOf(tx, cmp.Or(mail.Job, mail.From))
	place := writer.Last
	if place.Length == 0 || mail.Job == "" && tx.Now.Sub(writer.Received) > outsideSilence {
		place = newChain(tx)
	}
	if mail.From == core.OwnerMailbox {
		mail.Asked = mail.To
	}
	if mail.Asked != "" {
		place.Asked, place.Origin = mail.Asked, mail.Origin
	}
	return next(tx, place)
}

// next is the place that follows another.
func next(tx *txn.Tx, place core.MailChain) core.MailChain {
	if tx.Now.Sub(place.HopsSince) > HopSpan {
		place.Hops, place.HopsSince = 0, tx.Now
	}
	place.Length++
	place.Hops++
	return place
}

// arrive is called when a message enters its queue. A writer outside Veglia goes on from there, since it may learn
// of its mail in ways that Veglia does not see. A job does so only if the message is of a newer chain: see NoteGiven.
func arrive(tx *txn.Tx, mail core.Mail) {
	box, _ := stateOf(tx, mail.To)
	if _, isJob := tx.Config.Job(mail.To); !isJob || mail.Chain > box.Last.Chain {
		receive(tx, mail)
	}
}

// NoteGiven has a job go on from the messages that it is given: from the one that is furthest along the newest chain.
// Until then, what the job writes cannot be a reply to them.
func NoteGiven(tx *txn.Tx, messages []core.Mail) {
	if len(messages) == 0 {
		return
	}
	furthest := slices.MaxFunc(messages, func(a, b core.Mail) int {
		return cmp.Or(cmp.Compare(a.Chain, b.Chain), cmp.Compare(a.Length, b.Length), cmp.Compare(a.ID, b.ID))
	})
	if _, isJob := tx.Config.Job(furthest.To); isJob {
		receive(tx, furthest)
	}
}

// receive sets the place from which a message's recipient goes on. The owner has none.
//
// A message of an older chain than the recipient's adds at most one to that newer chain. So agents that a person or
// a slot keeps feeding are never stopped, however their exchanges overlap.
func receive(tx *txn.Tx, mail core.Mail) {
	box, _ := stateOf(tx, mail.To)
	place := mail.MailChain
	if place.Chain < box.Last.Chain {
		place.Chain = box.Last.Chain
		if following := next(tx, box.Last); following.Length < place.Length {
			place.Length, place.Hops, place.HopsSince = following.Length, following.Hops, following.HopsSince
		}
	}
	box.Last, box.Received = place, tx.Now
	box.save(tx)
}

// pastBound reports whether a message is past a bound of its chain, and if so what its sender and the owner are told.
func pastBound(mail core.Mail) (forSender, forOwner core.Phrase, isPast bool) {
	about := func(text core.Phrase, bound int) core.Phrase {
		return text.With("From", mail.From).With("To", mail.To).Counting(bound).WithDuration("Span", HopSpan)
	}
	switch {
	case mail.Length-1 > MaxReplies:
		return about(core.Say("error.mail_chain"), MaxReplies), about(core.Say("alert.mail_chain"), MaxReplies), true
	case mail.Hops > MaxHops:
		return about(core.Say("error.mail_ring"), MaxHops), about(core.Say("alert.mail_ring"), MaxHops), true
	}
	return forSender, forOwner, false
}

// held is a queue whose newest message is held. The owner gets one alert for a chain that is stopped in several
// queues at about the same time.
func held(tx *txn.Tx, queue core.MailQueue, chain core.ChainID, why core.Phrase) core.MailQueue {
	type alert struct {
		Chain core.ChainID `json:"chain"`
		At    time.Time    `json:"at"`
	}
	queue.Held++
	if queue.Held > 1 {
		return queue
	}
	queue.HeldBecause = why
	lastAlert := core.CellIn[alert](tx.Tx, "mail-chain-alert")
	if last := lastAlert.Get(); last.Chain != chain || tx.Now.Sub(last.At) > HopSpan {
		lastAlert.Put(alert{chain, tx.Now})
		tx.Trouble(why)
	}
	return queue
}

// released is a queue with no message held.
func released(tx *txn.Tx, queue core.MailQueue) core.MailQueue {
	if queue.Readable() == 0 {
		queue.Moved = tx.Now
	}
	queue.Held, queue.HeldBecause = 0, core.Phrase{}
	return queue
}
