package mailbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// MaxHops letters, each sent after the last, within LoopSpan, are a ring.
const (
	MaxHops  = 30
	LoopSpan = 30 * time.Minute
)

// chain counts a new letter as the next hop after the last one that its sender got. A letter from
// the owner, or the end of the span, begins a new count.
func chain(tx *txn.Tx, from string) (hops int, began time.Time) {
	last, found := core.First(tx.Mail().NewestIn(core.MailFor(from)))
	if !found || from == core.OwnerMailbox || tx.Now.Sub(last.ChainBegan) > LoopSpan {
		return 1, tx.Now
	}
	return last.Hops + 1, last.ChainBegan
}

// checkRing refuses a hop too many. The owner is told with the last one that passes, since a
// refusal stores nothing.
func checkRing(tx *txn.Tx, mail core.Mail) error {
	about := func(text core.Phrase) core.Phrase {
		return text.With("From", mail.From).With("To", mail.To).Counting(MaxHops).WithDuration("Span", LoopSpan)
	}
	if mail.Hops > MaxHops && !mail.AcceptedOffline {
		return about(core.Say("error.mail_ring"))
	}
	if mail.Hops == MaxHops {
		if last, _ := core.First(tx.Mail().NewestIn(core.MailFor(mail.To))); last.Hops != MaxHops {
			tx.Trouble(about(core.Say("alert.mail_ring")))
		}
	}
	return nil
}
