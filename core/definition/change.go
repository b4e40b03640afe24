package definition

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// ForChange is InForce for every step at once, since a change is the work of them all. The steps have no prompts or
// commands, so a change can land after a secret in one of those has been replaced.
func ForChange(tx *txn.Tx, run core.Run) (*core.Job, error) {
	kept, err := load(tx, run)
	if err != nil {
		return nil, err
	}
	job := inForce(tx, run, kept)
	job.If = ""
	for run.Step = range job.Steps {
		step := inForce(tx, run, kept).Steps[run.Step]
		step.Prompt, step.Commands = "", nil
		job.Steps[run.Step] = step
	}
	if lacksSecret(core.Definition{Job: *job}) {
		return nil, errSecretGone.With("Job", run.Job)
	}
	return job, nil
}

// copyInForce lets setup and verify follow the config, so that the owner can correct them while a change waits. If
// the land key has changed, in whatever way, the change waits for review.
func copyInForce(kept *core.Job, current *core.Job) core.CopySettings {
	settings := kept.Copy
	if current == nil {
		return settings
	}
	if current.Copy.Private && current.Dir == kept.Dir {
		settings.Setup, settings.Verify, settings.Borrow = current.Copy.Setup, current.Copy.Verify, current.Copy.Borrow
	}
	if settings.Private && current.Copy.Land != settings.Land {
		settings.Land = core.LandReview
	}
	return settings
}
