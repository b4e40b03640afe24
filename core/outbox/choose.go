package outbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// overlapAfter is how long a call has the address to itself. After that, others may be made beside it.
	overlapAfter = 2 * time.Second
	// maxPassedOver is how often an awaited or a stuck item gives way to other queues before it gets a turn.
	maxPassedOver = 3
)

// choice is one look at a sender's queues.
type choice struct {
	*sender
	now   time.Time
	quiet bool
	// until is the first time at which something that must wait will be ready, or zero.
	until time.Time
}

// isDue reports whether a time has come, and else notes it as one to wake at.
func (c *choice) isDue(at time.Time) bool {
	if at.After(c.now) {
		c.until = core.Earliest(c.until, at)
		return false
	}
	return true
}

// next picks the item to try, or nil. Everything that is awaited goes before all the rest. Within each of these
// two groups the highest priority goes first, unless another has been passed over too often.
func (c *choice) next() *item {
	for _, awaited := range []bool{true, false} {
		var chosen *item
		for p := range priorityCount {
			if p.isAwaited() != awaited {
				continue
			}
			if chosen != nil && c.passedOver[p] < max(maxPassedOver, c.passedOver[chosen.queue()]+1) {
				continue
			}
			if first := c.firstIn(p); first != nil {
				chosen = first
			}
		}
		if chosen != nil {
			return chosen
		}
	}
	return nil
}

// noteServed counts one step of an item's queue against the queues that had to wait for it.
func (s *sender) noteServed(served priority) {
	for p := range priorityCount {
		switch {
		case p == served || len(s.queues.byPriority[p]) == 0:
			s.passedOver[p] = 0
		case p.isAwaited() || p == stuckPriority:
			s.passedOver[p]++
		}
	}
}

// isOpen reports whether anything of a priority may be tried now.
func (c *choice) isOpen(p priority) bool {
	switch {
	case len(c.queues.byPriority[p]) == 0, p.isHeld() && c.quiet:
		return false
	case p == progressPriority:
		// Progress waits for a full bucket, so that it never uses up what a card would need.
		return c.hasTokens(c.limiter.Burst())
	}
	return true
}

func (c *choice) firstIn(p priority) *item {
	if !c.isOpen(p) {
		return nil
	}
	if p == stuckPriority {
		return c.firstStuck()
	}
	for _, it := range c.queues.byPriority[p] {
		switch {
		case it.call != nil && it.call.keepsOrder:
			return nil
		case it.call == nil && c.isDue(it.notBefore):
			return it
		}
	}
	return nil
}

// firstStuck is the stuck item that has been due for longest. Stuck items are tried one at a time.
func (c *choice) firstStuck() (first *item) {
	for _, it := range c.queues.byPriority[stuckPriority] {
		switch {
		case it.call != nil:
			return nil
		case it.priority.isHeld() && c.quiet:
		case first == nil || it.notBefore.Before(first.notBefore):
			first = it
		}
	}
	if first == nil || !c.isDue(first.notBefore) || !c.isDue(c.stuckRetryAt) {
		return nil
	}
	return first
}

// nextProbe picks the item to try in place of one that keeps failing, or nil. It takes those that were tried
// least in this way, from each queue in turn, and within a queue in their order. A probe goes alone, so it can be
// the failing item itself if that failed in a group.
func (c *choice) nextProbe(failing *item) (chosen *item) {
	for p := range priorityCount {
		if p == stuckPriority || !c.isOpen(p) {
			continue
		}
		for _, it := range c.queues.byPriority[p] {
			if it == failing && !it.history.failedInGroup || it.call != nil || it.notBefore.After(c.now) {
				continue
			}
			if chosen == nil || it.history.probes < chosen.history.probes ||
				it.history.probes == chosen.history.probes && c.probesIn[p] < c.probesIn[chosen.priority] {
				chosen = it
			}
			if it.history.probes == 0 {
				break
			}
		}
	}
	return chosen
}
