package policy

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Reach gives what the rules add to the run's sandbox, and take from it. It walks the folders that it names.
func (p *Policy) Reach() core.Reach {
	return core.Reach{
		Hidden: slices.Concat(p.places.private, p.places.secret, p.secretsInJob(nativeRules{})),
		Frozen: p.places.steering,
	}
}
