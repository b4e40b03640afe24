package outbox

import (
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// maxUnstored bounds the notices of one kind that wait in memory.
const maxUnstored = 100

// unstoredNotice is a notice that waits in memory, because the store would not take it.
type unstoredNotice struct {
	number EntryID
	notice core.Notice
	// deliveries has an element for each address that was tried. The list's mutex guards it.
	deliveries map[core.Address]unstoredDelivery
}

// unstoredDelivery is how far the sending of an unstored notice to one address has got.
type unstoredDelivery struct {
	done bool
	// parts is the rendered message, of which sent parts have arrived.
	parts []core.Message
	sent  int
	plain bool
	// failures counts the failed tries in a row. retryAt has a monotonic reading, so setting the clock does not
	// move it.
	failures int
	retryAt  time.Time
}

// unstoredList holds the unstored notices, oldest first. It outlives a session.
type unstoredList struct {
	mu      sync.Mutex
	posted  EntryID
	notices []*unstoredNotice
}

// PostUnstored implements core.Outbox.
func (o *Outbox) PostUnstored(notice core.Notice) {
	if notice.At.IsZero() {
		notice.At = o.clock.Now()
	}
	if dropped := o.unstored.add(notice); dropped {
		o.troubles.Record(core.Say("outbox.unstored_dropped"))
	}
	if running := o.session.Load(); running != nil {
		running.wakeUnstored()
	}
}

// add appends a notice, unless it is an alert that already waits. It reports whether it dropped the oldest notice
// of the same kind to make room.
func (l *unstoredList) add(notice core.Notice) (dropped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var sameKind []int
	for i, other := range l.notices {
		if other.notice.Kind != notice.Kind {
			continue
		}
		if notice.Kind == core.AlertNotice && other.notice.To == notice.To &&
			other.notice.Text.Error() == notice.Text.Error() && !other.hasArrivedAnywhere() {
			return false
		}
		sameKind = append(sameKind, i)
	}
	if dropped = len(sameKind) >= maxUnstored; dropped {
		l.notices = slices.Delete(l.notices, sameKind[0], sameKind[0]+1)
	}
	l.posted++
	l.notices = append(l.notices, &unstoredNotice{l.posted, notice, map[core.Address]unstoredDelivery{}})
	return dropped
}

func (n *unstoredNotice) hasArrivedAnywhere() bool {
	for _, delivery := range n.deliveries {
		if delivery.done {
			return true
		}
	}
	return false
}

// wakeUnstored forgets the unstored notices that have reached all their addresses, and wakes a sender for each
// address that still lacks one. It never blocks.
func (s *session) wakeUnstored() {
	tx := s.RememberedSettings()
	s.unstored.mu.Lock()
	defer s.unstored.mu.Unlock()
	s.unstored.notices = slices.DeleteFunc(s.unstored.notices, func(n *unstoredNotice) bool {
		finished := true
		for _, to := range s.destinations(tx, n.notice) {
			if !n.deliveries[to].done && (s.backendFor(to) != nil || !n.notice.IsDirect()) {
				finished = false
				s.wakeUnstoredSender(to)
			}
		}
		return finished
	})
}
