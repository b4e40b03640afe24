package api

import (
	"slices"
	"time"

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
	return PauseState{Paused: stored.All, PausedSince: stored.Since, PausedJobs: append([]string{}, stored.Jobs...)}
}

// getPause counts a stop of everything that could not be stored, since nothing starts then either.
func getPause(tx *opTx, _ None) (PauseState, error) {
	state := tx.paused()
	state.Paused = state.Paused || tx.engine.IsHalted()
	return state, nil
}

func pause(tx *opTx, typed string) (PauseChanged, error) {
	job, err := tx.jobOrAll(typed)
	if err == nil && job != "" {
		// A job that has left the config can be resumed, but there is nothing of it to pause.
		_, err = tx.Config.FindJob(job)
	}
	if err != nil {
		return PauseChanged{}, err
	}
	engine.Pause(tx.Tx, tx.by, job)
	return PauseChanged{job, tx.paused()}, nil
}

func resume(tx *opTx, typed string) (PauseChanged, error) {
	job, err := tx.jobOrAll(typed)
	if slices.Contains(tx.Pause().Get().Jobs, typed) {
		// The exact name of a paused job comes first: the config may now spell that job in another case.
		job = typed
	}
	if err == nil {
		err = tx.engine.Resume(tx.Tx, tx.by, job)
	}
	return PauseChanged{job, tx.paused()}, err
}
