package runner

import (
	"strconv"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// maxCrossings is how many crossings of each kind the engine is told of. The log has them all.
const maxCrossings = 200

// crossings remembers which of a run's crossings the engine has been told of.
type crossings struct {
	mu     sync.Mutex
	told   map[core.Crossing]bool
	counts map[core.CrossingKind]int
}

// recordCrossing tells the engine at once, so that the report has it even after a crash.
func (r *run) recordCrossing(crossing core.Crossing) {
	crossing.Text = r.secrets.clip(r.forOwner(crossing.Text), maxDetail)
	isNew, fits := r.crossings.count(crossing)
	if !isNew {
		return
	}
	r.log.entry("crossing", english.Say(crossing.Label())+" "+crossing.Text)
	if fits {
		r.updates.send(core.Update{Crossed: &crossing})
	} else {
		r.troubles.add(core.Say("crossing.too_many").With("Count", strconv.Itoa(maxCrossings)))
	}
}

// count reports whether a crossing is news, and whether it is among the first of its kind. A command that runs with
// the owner's rights is news each time.
func (c *crossings) count(crossing core.Crossing) (isNew, fits bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.told == nil {
		c.told, c.counts = map[core.Crossing]bool{}, map[core.CrossingKind]int{}
	}
	if c.told[crossing] && crossing.Kind != core.CrossedOutside {
		return false, false
	}
	if c.counts[crossing.Kind] == maxCrossings {
		return true, false
	}
	c.told[crossing] = true
	c.counts[crossing.Kind]++
	return true, true
}
