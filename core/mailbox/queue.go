// Package mailbox keeps one durable, ordered queue of letters for each recipient.
package mailbox

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// The mailbox's limits.
const (
	MaxLetterBytes = 64 << 10
	MaxQueueDepth  = 10_000
	// MaxHops letters, each sent after the last, within RingSpan, are a ring.
	MaxHops  = 30
	RingSpan = 30 * time.Minute
	// Batch is the most letters that are handed over at once.
	Batch = 50
)

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_.@-]*$`) })

// CheckName refuses what cannot name a sender or a recipient.
func CheckName(name string) error {
	const maxBytes = 64
	if len(name) > maxBytes || !validName().MatchString(name) {
		return core.Say("error.mail_name").With("Name", name).Counting(maxBytes)
	}
	return nil
}

// Check refuses a letter that no queue would take.
func Check(letter core.Letter) error {
	switch {
	case strings.TrimSpace(letter.Text) == "":
		return core.Say("error.mail_empty")
	case len(letter.Text) > MaxLetterBytes:
		return core.Say("error.mail_size").Counting(MaxLetterBytes)
	}
	if err := CheckName(letter.From); err != nil {
		return err
	}
	return CheckName(letter.To)
}

// Send appends a letter to its recipient's queue. The owner's mail goes to the chats instead.
// A repeat of a key returns the first letter.
func Send(s *scene.Scene, letter core.Letter) (core.Letter, error) {
	if err := Check(letter); err != nil {
		return letter, err
	}
	if first, repeat := core.First(s.Letters().In(core.LettersWithKey(letter.Key))); repeat {
		return first, nil
	}
	letter.Text, letter.Sent, letter.Taken = s.Config.Mask(letter.Text), s.Now, time.Time{}
	letter.Hops, letter.ChainBegan = chain(s, letter.From)
	if letter.To == core.OwnerMailbox {
		s.Post(core.Notice{Kind: core.MessageNotice, From: letter.From, Markdown: letter.Text})
		letter.Taken = s.Now
		return s.AddLetter(letter), nil
	}
	queue, found := s.MailQueues().Get(letter.To)
	if !found {
		queue = core.MailQueue{Name: letter.To, Oldest: s.Now, Moved: s.Now}
	}
	if queue.Depth >= MaxQueueDepth && !letter.Promised {
		return letter, core.Say("error.mail_full").With("Name", letter.To).Counting(MaxQueueDepth)
	}
	queue.Depth++
	s.MailQueues().Put(queue)
	return s.AddLetter(letter), nil
}

// IsInRing reports whether a letter from this sender would be one hop too many.
func IsInRing(s *scene.Scene, from string) bool {
	hops, _ := chain(s, from)
	return hops > MaxHops
}

// chain counts a new letter as the next hop after the last one that its sender got. A letter from
// the owner, or the end of the span, begins a new count.
func chain(s *scene.Scene, from string) (hops int, began time.Time) {
	last, found := core.First(s.Letters().NewestIn(core.LettersTo(from)))
	if !found || from == core.OwnerMailbox || s.Now.Sub(last.ChainBegan) > RingSpan {
		return 1, s.Now
	}
	return last.Hops + 1, last.ChainBegan
}

// Unread lists the first letters of a queue, and leaves them in it.
func Unread(tx *core.Tx, name string) []core.Letter {
	if _, found := tx.MailQueues().Get(name); !found {
		return nil
	}
	return core.Page(tx.Letters().In(core.UnreadLettersTo(name)), 0, Batch)
}

// IDs names letters.
func IDs(letters []core.Letter) []core.LetterID {
	ids := make([]core.LetterID, len(letters))
	for i, letter := range letters {
		ids[i] = letter.ID
	}
	return ids
}

// Take removes letters from a queue, once their reader has them. They can still be read again.
func Take(s *scene.Scene, name string, ids []core.LetterID) {
	queue, found := s.MailQueues().Get(name)
	if !found || len(ids) == 0 {
		return
	}
	for _, id := range ids {
		if letter, found := s.Letters().Get(id); found && letter.To == name && letter.Taken.IsZero() {
			letter.Taken = s.Now
			s.Letters().Put(letter)
			queue.Depth--
		}
	}
	if queue.Stalled {
		s.Alert(core.Say("alert.mail_moving").With("Name", name))
	}
	if queue.Depth == 0 {
		s.MailQueues().Delete(name)
		return
	}
	oldest, _ := core.First(s.Letters().In(core.UnreadLettersTo(name)))
	queue.Oldest, queue.Moved, queue.Stalled = oldest.Sent, s.Now, false
	s.MailQueues().Put(queue)
}
