// Package definition lets a squad keep the job that it began with, whatever happens to the config afterwards. Only
// what makes a job safer reaches a squad that has begun.
package definition

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Keep stores a job's definition, without the config's secrets, unless the store has it already.
func Keep(tx *txn.Tx, job *core.Job) core.DefinitionID {
	kept := core.Definition{Job: *job, Zone: job.Zone.String(), CommonAllow: tx.Config.Rules.Allow}
	kept = withoutSecrets(kept, tx.Config.Secrets)
	// Whatever fails to encode here also fails the Put, and so the transaction.
	content, _ := json.Marshal(kept)
	digest := sha256.Sum256(content)
	kept.ID = core.DefinitionID(hex.EncodeToString(digest[:12]))
	if _, found := tx.Definitions().Get(kept.ID); !found {
		tx.Definitions().Put(kept)
	}
	return kept.ID
}

// Of gives the job that a run's squad began with. It has no Schedule. A run that has no definition gets the job that
// is in the config, if that still has the run's step.
func Of(tx *txn.Tx, run core.Run) (*core.Job, error) {
	kept, err := load(tx, run)
	return &kept.Job, err
}

func load(tx *txn.Tx, run core.Run) (core.Definition, error) {
	if kept, found := tx.Definitions().Get(run.Definition); found {
		kept.Job.Zone = zoneNamed(tx, kept.Zone)
		return withLatePrompts(tx, withSecrets(kept, tx.Config.Secrets)), nil
	}
	job, found := tx.Config.Job(run.Job)
	if !found || run.Step >= len(job.Steps) {
		return core.Definition{}, core.Say("error.no_job").With("Job", run.Job)
	}
	return core.Definition{Job: *job}, nil
}

// withLatePrompts gives a squad that began while a prompt file could not be read the prompts that were saved since.
func withLatePrompts(tx *txn.Tx, kept core.Definition) core.Definition {
	job, found := tx.Config.Job(kept.Job.Name)
	if kept.Job.Fault.IsZero() || !found || !job.Fault.IsZero() || len(job.Steps) != len(kept.Job.Steps) {
		return kept
	}
	kept.Job.Fault, kept.Job.Steps = core.Phrase{}, slices.Clone(kept.Job.Steps)
	for i, step := range job.Steps {
		kept.Job.Steps[i].Prompt = cmp.Or(kept.Job.Steps[i].Prompt, step.Prompt)
	}
	return kept
}

// zoneNamed gives the owner's zone for a name that this machine does not know.
func zoneNamed(tx *txn.Tx, name string) *time.Location {
	if name != tx.Preferences.Zone.String() {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return tx.Preferences.Zone
}

// RunsCommands reports whether a run is of shell commands and not of a model, also when its profile has left the
// config.
func RunsCommands(tx *txn.Tx, run core.Run) bool {
	if profile, found := tx.Config.Agents[run.Agent]; found {
		return profile.Traits.RunsCommands
	}
	job, err := Of(tx, run)
	return err == nil && run.Params.Prompt == "" && len(job.Steps[run.Step].Commands) > 0
}
