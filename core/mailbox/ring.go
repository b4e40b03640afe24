package mailbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// MaxHops letters, each sent after the last, within RingSpan, are a ring.
const (
	MaxHops  = 30
	RingSpan = 30 * time.Minute
)

// chain counts a new letter as the next hop after the last one that its sender got. A letter from
// the owner, or the end of the span, begins a new count.
func chain(s *scene.Scene, from string) (hops int, began time.Time) {
	last, found := core.First(s.Letters().NewestIn(core.LettersTo(from)))
	if !found || from == core.OwnerMailbox || s.Now.Sub(last.ChainBegan) > RingSpan {
		return 1, s.Now
	}
	return last.Hops + 1, last.ChainBegan
}

// checkRing refuses a hop too many. The owner is told with the last one that passes, since a
// refusal stores nothing.
func checkRing(s *scene.Scene, letter core.Letter) error {
	about := func(text core.Phrase) core.Phrase {
		return text.With("From", letter.From).With("To", letter.To).Counting(MaxHops).WithDuration("Span", RingSpan)
	}
	if letter.Hops > MaxHops && !letter.Promised {
		return about(core.Say("error.mail_ring"))
	}
	if letter.Hops == MaxHops {
		if last, _ := core.First(s.Letters().NewestIn(core.LettersTo(letter.To))); last.Hops != MaxHops {
			s.Trouble(about(core.Say("alert.mail_ring")))
		}
	}
	return nil
}
