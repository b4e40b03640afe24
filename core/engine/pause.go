package engine

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Pause keeps new squads from beginning: those of one job, or of all when job is empty. Working
// squads go on.
func (e *Engine) Pause(by core.Actor, job string) error {
	return e.obey(by, func(tx *txn.Tx) error {
		pause := tx.Pause().Get()
		if job == "" {
			if !pause.All {
				pause.All, pause.Since = true, tx.Now
			}
			savePause(tx, by, pause, core.Say("acted.paused"))
			return nil
		}
		found, err := tx.Config.FindJob(job)
		if err != nil {
			return err
		}
		if !slices.Contains(pause.Jobs, found.Name) {
			pause.Jobs = append(pause.Jobs, found.Name)
		}
		savePause(tx, by, pause, core.Say("acted.paused_job").With("Job", found.Name))
		return nil
	})
}

// Resume undoes Pause. Resuming everything leaves paused the jobs that were paused by name.
func (e *Engine) Resume(by core.Actor, job string) error {
	return e.obey(by, func(tx *txn.Tx) error {
		pause := tx.Pause().Get()
		if job == "" {
			if pause.All {
				redrawReport(tx)
			}
			savePause(tx, by, core.Pause{Jobs: pause.Jobs}, core.Say("acted.resumed"))
			tx.OnCommit(func() {
				e.unstoredStop.Store(nil)
				e.Wake()
			})
			return nil
		}
		// A job that has left the config can still be taken off the list.
		if !slices.Contains(pause.Jobs, job) {
			found, err := tx.Config.FindJob(job)
			if err != nil {
				return err
			}
			job = found.Name
		}
		if pause.All && !slices.Contains(pause.Jobs, job) {
			return core.Say("error.paused")
		}
		pause.Jobs = slices.DeleteFunc(pause.Jobs, func(name string) bool { return name == job })
		savePause(tx, by, pause, core.Say("acted.resumed_job").With("Job", job))
		return nil
	})
}

func savePause(tx *txn.Tx, by core.Actor, pause core.Pause, what core.Phrase) {
	tx.Pause().Put(pause)
	tx.Log(core.Event{Kind: core.OwnerActed, By: by, Text: what})
}
