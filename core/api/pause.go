package api

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
)

var (
	// GetPause says what is paused.
	GetPause = query("pause.get", OwnerOnly, getPause)
	// Pause keeps new squads from beginning: those of one job, or of all. Squads that are working go on.
	Pause = change("pause", OwnerAndAssistant, pause)
	// Resume undoes Pause. Resuming all jobs leaves paused those that were paused by name.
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
	PauseState
}

func (tx *opTx) paused() PauseState {
	stored := tx.Pause().Get()
	jobs := core.Unique(recordsOf(stored.Jobs, tx.Config.Spelling))
	return PauseState{Paused: stored.All, PausedSince: stored.Since, PausedJobs: jobs}
}

// getPause counts a stop of everything that could not be stored, since nothing starts then either.
func getPause(tx *opTx, _ None) (PauseState, error) {
	state := tx.paused()
	state.Paused = state.Paused || tx.engine.IsHalted()
	return state, nil
}

func pause(tx *opTx, typed string) (PauseChanged, error) {
	name, err := tx.jobOrAll(typed)
	if err != nil {
		return PauseChanged{}, err
	}
	if name != "" {
		// A name that has left the config can be resumed, but there is nothing of it to pause.
		if _, err := tx.Config.FindJob(name); err != nil {
			return PauseChanged{}, err
		}
	}
	engine.Pause(tx.Tx, tx.by, name)
	state, err := getPause(tx, None{})
	return PauseChanged{name, state}, err
}

func resume(tx *opTx, typed string) (PauseChanged, error) {
	name, err := tx.jobOrAll(typed)
	if err != nil {
		return PauseChanged{}, err
	}
	if err := tx.engine.Resume(tx.Tx, tx.by, name); err != nil {
		return PauseChanged{}, err
	}
	if name == "" {
		// This also ends a stop that could not be stored, but only once it commits.
		return PauseChanged{PauseState: tx.paused()}, nil
	}
	state, err := getPause(tx, None{})
	return PauseChanged{name, state}, err
}
