// Package mailbox keeps one durable, ordered queue of letters for each recipient.
package mailbox

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/scene"
)

// The mailbox's limits.
const (
	MaxLetterBytes = 64 << 10
	MaxQueueDepth  = 10_000
	// Batch is the most letters that are handed over at once. Together they hold at most MaxLetterBytes.
	Batch = 50

	maxKeyBytes = 200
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

// Resolve gives the queue that a typed name means. The owner and the jobs answer to theirs in any case.
func Resolve(cfg *config.Config, typed string) string {
	if strings.EqualFold(typed, core.OwnerMailbox) {
		return core.OwnerMailbox
	}
	for _, job := range cfg.Jobs {
		if strings.EqualFold(job.Name, typed) {
			return job.Name
		}
	}
	return typed
}

// Check refuses a letter that no queue would take.
func Check(letter core.Letter) error {
	switch {
	case strings.TrimSpace(letter.Text) == "":
		return core.Say("error.mail_empty")
	case len(letter.Text) > MaxLetterBytes:
		return core.Say("error.mail_size").Counting(MaxLetterBytes)
	case len(letter.Key) > maxKeyBytes:
		return core.Say("error.mail_key").Counting(maxKeyBytes)
	}
	if err := CheckName(letter.From); err != nil {
		return err
	}
	return CheckName(letter.To)
}

// Send appends a letter to its recipient's queue. The owner's mail goes to the chats instead.
// A repeat of a key, between the same two, returns the first letter.
func Send(s *scene.Scene, letter core.Letter) (core.Letter, error) {
	if err := Check(letter); err != nil {
		return letter, err
	}
	letter.From, letter.To = Resolve(s.Config, letter.From), Resolve(s.Config, letter.To)
	for first := range s.Letters().In(core.LettersWithKey(letter.Key)) {
		if first.From == letter.From && first.To == letter.To {
			return first, nil
		}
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
	if err := checkRing(s, letter); err != nil {
		return letter, err
	}
	queue.Depth++
	s.MailQueues().Put(queue)
	return s.AddLetter(letter), nil
}

// Unread lists the first letters of a queue, and leaves them in it.
func Unread(tx *core.Tx, name string) (letters []core.Letter) {
	if _, found := tx.MailQueues().Get(name); !found {
		return nil
	}
	size := 0
	for letter := range tx.Letters().In(core.UnreadLettersTo(name)) {
		if size += len(letter.Text); len(letters) == Batch || len(letters) > 0 && size > MaxLetterBytes {
			break
		}
		letters = append(letters, letter)
	}
	return letters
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
	queue, _ := s.MailQueues().Get(name)
	before := queue.Depth
	for _, id := range ids {
		if letter, found := s.Letters().Get(id); found && letter.To == name && letter.Taken.IsZero() {
			letter.Taken = s.Now
			s.Letters().Put(letter)
			queue.Depth--
		}
	}
	if queue.Depth == before {
		return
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
