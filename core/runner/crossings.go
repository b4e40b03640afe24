package runner

import (
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// crossings gathers what left a run's sandbox, for Ending.Crossings.
type crossings struct {
	mu  sync.Mutex
	all []core.Crossing
}

func (r *run) recordCrossing(crossing core.Crossing) {
	crossing.Text = r.secrets.line(crossing.Text)
	r.crossings.mu.Lock()
	defer r.crossings.mu.Unlock()
	if !slices.Contains(r.crossings.all, crossing) {
		r.crossings.all = append(r.crossings.all, crossing)
	}
}

func (c *crossings) list() []core.Crossing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.all)
}
