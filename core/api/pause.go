package api

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// GetPause says what is paused.
	GetPause = query("pause.get", OwnerOnly, getPause)
	// Pause keeps new squads from beginning: those of one job, or of all. Squads that are working go on.
	// When the store cannot be written, the pause holds all the same, and the error says so.
	Pause = compound("pause", OwnerAndAssistant, pause)
	// Resume undoes Pause. Resuming all jobs leaves paused those that were paused by name. Work that waits
	// for a usage limit tries again.
	Resume = change("resume", OwnerAndAssistant, resume)

	pauseOps = []Operation{GetPause, Pause, Resume}
)

// PauseState says what may not begin: any job while Paused, and PausedJobs in any case.
type PauseState struct {
	Paused      bool      `json:"paused"`
	PausedSince time.Time `json:"paused_since,omitzero"`
	PausedJobs  []string  `json:"paused_jobs"`
}

// PauseChanged is what is paused after a change to the pause of Job, or of all when Job is empty.
type PauseChanged struct {
	Job string `json:"job,omitempty"`
	// LiftedLimits says that resuming also had work try again that was waiting for a usage limit.
	LiftedLimits bool `json:"lifted_limits,omitempty"`
	PauseState
}

func (tx *opTx) pauseState(pause core.Pause) PauseState {
	jobs := core.Unique(recordsOf(pause.Jobs, tx.Config.Spelling))
	return PauseState{Paused: pause.All, PausedSince: pause.Since, PausedJobs: jobs}
}

func getPause(tx *opTx, _ None) (PauseState, error) {
	return tx.pauseState(tx.engine.Paused(tx.Tx)), nil
}

func pause(c *call, typed string) (PauseChanged, error) {
	name, err := read(c, func(tx *opTx) (string, error) {
		name, err := tx.jobOrAll(typed)
		if err == nil && name != "" {
			// A name that has left the config can be resumed, but there is nothing of it to pause.
			_, err = tx.Config.FindJob(name)
		}
		return name, err
	})
	if err != nil {
		return PauseChanged{}, err
	}
	state, err := write(c, func(tx *opTx) (PauseState, error) {
		engine.Pause(tx.Tx, tx.by, name)
		return getPause(tx, None{})
	})
	if err != nil {
		c.Engine.KeepPause(c.caller.Actor, name)
		return PauseChanged{}, core.Say("control.paused_in_memory").WithPhrase("Cause", config.PhraseOf(err))
	}
	return PauseChanged{Job: name, PauseState: state}, nil
}

func resume(tx *opTx, typed string) (PauseChanged, error) {
	name, err := tx.jobOrAll(typed)
	if err != nil {
		return PauseChanged{}, err
	}
	if err := tx.engine.Resume(tx.Tx, tx.by, name); err != nil {
		return PauseChanged{}, err
	}
	// What is kept in memory still counts until this commits, so the record is made from the store.
	state := tx.pauseState(tx.Pause().Get())
	state.Paused = state.Paused || name != "" && tx.engine.IsHalted()
	job, found := tx.Config.Job(name)
	lifted := (found || name == "") && squad.LiftLimits(tx.Tx, job)
	return PauseChanged{Job: name, LiftedLimits: lifted, PauseState: state}, nil
}
