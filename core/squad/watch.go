package squad

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Watch sends the live message of a run's squad to the owner's chat, if the owner is in one. Nothing changes for the
// squad. It gives the run that has the work now.
func Watch(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	if run = successor(tx, run); run.Status.HasEnded() {
		return run, core.Say("error.run_ended").With("Run", run.ID.String())
	}
	if !by.Chat.IsZero() {
		tx.Watches().Put(core.Watch{Squad: run.Squad})
		tx.Post(core.Notice{
			Kind: core.ProgressNotice, Urgency: core.Awaited, To: by.Chat, Job: run.Job, Run: run.Squad,
		})
	}
	return run, nil
}
