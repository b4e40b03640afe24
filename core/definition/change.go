package definition

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// ForChange is InForce for every step at once, since a change is the work of them all.
func ForChange(tx *txn.Tx, run core.Run) (*core.Job, error) {
	job, err := InForce(tx, run)
	if err != nil {
		return nil, err
	}
	job.Steps = slices.Clone(job.Steps)
	for run.Step = range job.Steps {
		one, err := InForce(tx, run)
		if err != nil {
			return nil, err
		}
		job.Steps[run.Step] = one.Steps[run.Step]
	}
	return job, nil
}

// copyInForce lets setup and verify follow the config, so that the owner can correct them while a change waits. If
// the land key has changed, in whatever way, the change waits for review.
func copyInForce(kept *core.Job, current *core.Job) core.CopySettings {
	settings := kept.Copy
	if current == nil || current.Dir != kept.Dir {
		return settings
	}
	if current.Copy.Private {
		settings.Setup, settings.Verify, settings.Borrow = current.Copy.Setup, current.Copy.Verify, current.Copy.Borrow
	}
	if settings.Private && current.Copy.Land != settings.Land {
		settings.Land = core.LandReview
	}
	return settings
}
