package mailbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// A chain of more than MaxHops replies within LoopSpan is taken to be a mail loop.
const (
	MaxHops  = 30
	LoopSpan = 30 * time.Minute
)

// chain counts a new message as the next hop after the last one that its sender received. A message from the owner,
// or one sent after LoopSpan has passed, begins a new count.
func chain(tx *txn.Tx, from string) (hops int, began time.Time) {
	last, found := core.First(tx.Mail().NewestIn(core.MailFor(from)))
	if !found || from == core.OwnerMailbox || tx.Now.Sub(last.ChainBegan) > LoopSpan {
		return 1, tx.Now
	}
	return last.Hops + 1, last.ChainBegan
}

// checkLoop refuses a message that is past MaxHops. The owner is alerted by the last message that is accepted,
// because a refusal rolls its transaction back and so cannot store an alert.
func checkLoop(tx *txn.Tx, mail core.Mail) error {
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
