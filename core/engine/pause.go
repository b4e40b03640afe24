package engine

import (
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Pause keeps new squads from beginning: those of one job, or of all when job is empty. Squads that are
// working go on.
func Pause(tx *txn.Tx, by core.Actor, job string) {
	notePause(tx, by)
	if job == "" {
		pauseAll(tx)
		tx.LogAction(by, core.Event{Text: core.Say("acted.paused")})
		return
	}
	if pause := tx.Pause().Get(); !pause.Names(job) {
		pause.Jobs = append(pause.Jobs, job)
		tx.Pause().Put(pause)
	}
	tx.LogAction(by, core.Event{Job: job, Text: core.Say("acted.paused_job").With("Job", job)})
}

// KeepPause is for a pause that the store has refused. No run starts until it is stored, which the loop keeps trying.
func (e *Engine) KeepPause(by core.Actor, job string) {
	e.mu.Lock()
	e.unstoredPauses[job] = by
	e.mu.Unlock()
	e.Wake()
	e.notePauseRefused()
}

func (e *Engine) notePauseRefused() {
	if e.parts.PauseRefused != nil {
		e.parts.PauseRefused()
	}
}

// Paused is the stored pause together with what could not be stored.
func (e *Engine) Paused(tx *txn.Tx) core.Pause {
	pause := tx.Pause().Get().Plus(e.UnstoredPause())
	pause.All = pause.All || e.IsHalted()
	return pause
}

// UnstoredPause is what the owner has paused or stopped and the store has so far refused.
func (e *Engine) UnstoredPause() core.Pause {
	pause := core.Pause{All: e.unstoredStop.Load() != nil}
	for _, job := range slices.Sorted(maps.Keys(e.keptPauses())) {
		if job == "" {
			pause.All = true
		} else {
			pause.Jobs = append(pause.Jobs, job)
		}
	}
	return pause
}

func (e *Engine) keptPauses() map[string]core.Actor {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.unstoredPauses)
}

// storeKeptPauses must come first in a transaction that starts a run or ends a pause.
func (e *Engine) storeKeptPauses(tx *txn.Tx) {
	for job, by := range e.keptPauses() {
		Pause(tx, by, job)
		tx.OnCommit(func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			delete(e.unstoredPauses, job)
		})
	}
}

func pauseAll(tx *txn.Tx) {
	if pause := tx.Pause().Get(); !pause.All {
		pause.All, pause.Since = true, tx.Now
		tx.Pause().Put(pause)
	}
}

// Resume undoes Pause, and with no job also StopAll. Jobs that were paused by name stay paused until
// they are resumed by name. It refuses an order that was given before the latest pause.
func (e *Engine) Resume(tx *txn.Tx, by core.Actor, job string) error {
	e.storeKeptPauses(tx)
	if stopper := e.unstoredStop.Load(); stopper != nil {
		notePause(tx, *stopper)
	}
	if precedesPause(tx, by) {
		return core.Say("error.resume_overtaken")
	}
	pause := tx.Pause().Get()
	if job == "" {
		if pause.All {
			tx.RefreshReport()
		}
		tx.Pause().Put(core.Pause{Jobs: pause.Jobs})
		tx.LogAction(by, core.Event{Text: core.Say("acted.resumed")})
		tx.OnCommit(func() {
			e.unstoredStop.Store(nil)
			e.Wake()
		})
		return nil
	}
	if pause.All && !pause.Names(job) {
		return core.Say("error.paused")
	}
	pause.Jobs = slices.DeleteFunc(pause.Jobs, func(name string) bool { return core.SameName(name, job) })
	tx.Pause().Put(pause)
	tx.LogAction(by, core.Event{Job: job, Text: core.Say("acted.resumed_job").With("Job", job)})
	return nil
}
