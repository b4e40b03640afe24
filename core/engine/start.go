package engine

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// Launch is a run that the owner has just queued.
type Launch struct {
	Run core.Run `json:"run"`
	// HeldUntil is when quiet hours stop holding its requests. It is zero when they do not.
	HeldUntil time.Time `json:"held_until,omitzero"`
}

// RunJob queues a job now, unattended, and returns at once.
func (e *Engine) RunJob(by core.Actor, name string) (Launch, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (launch Launch, err error) {
		job, err := tx.Config.FindJob(name)
		if err != nil {
			return launch, err
		}
		if by.Chat.IsZero() {
			launch.HeldUntil = tx.Preferences.QuietUntil(tx.Now)
		}
		redrawReport(tx)
		launch.Run, err = squad.BeginByHand(tx, by, job)
		return launch, err
	})
}

// Ask begins an attended squad with a job's agent, folder and rules. With no job named it takes the
// first whose agent is a model. Files are paths in the data folder.
func (e *Engine) Ask(by core.Actor, name, text string, files []string) (core.Run, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Run, error) {
		job, err := jobToAsk(tx, name)
		if err != nil {
			return core.Run{}, err
		}
		return squad.BeginAsk(tx, by, job, core.RunParams{Prompt: text, Files: files})
	})
}

func jobToAsk(tx *txn.Tx, name string) (*core.Job, error) {
	if name != "" {
		return tx.Config.FindJob(name)
	}
	for _, job := range tx.Config.Jobs {
		if squad.ModelStep(tx, job) >= 0 {
			return job, nil
		}
	}
	return nil, core.Say("error.nobody_to_ask")
}

// Reply goes on with a run's conversation, in an attended squad.
func (e *Engine) Reply(by core.Actor, id core.RunID, text string, files []string) (core.Run, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Run, error) {
		run, err := tx.Run(id)
		if err != nil {
			return run, err
		}
		return squad.BeginReply(tx, by, run, core.RunParams{Prompt: text, Files: files})
	})
}

// Continue resumes a run for which core.Run.CanContinue holds.
func (e *Engine) Continue(by core.Actor, id core.RunID) (core.Run, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Run, error) {
		run, err := tx.Run(id)
		if err != nil {
			return run, err
		}
		redrawReport(tx)
		return squad.Continue(tx, by, run)
	})
}

// AllowAndContinue resumes the run of an expired request with that one action allowed. A serious
// action is asked about again.
func (e *Engine) AllowAndContinue(by core.Actor, id core.RequestID) (core.Run, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Run, error) {
		redrawReport(tx)
		tx.Outbox.Refresh(tx.Tx, core.RequestSubject(id))
		return squad.AllowAndContinue(tx, by, id)
	})
}

// ConfirmStart is a worker's last question before it starts a run. A run that may no longer start
// is ended here.
func (e *Engine) ConfirmStart(host string, id core.RunID) (confirmed bool, err error) {
	err = e.Transact(func(tx *txn.Tx) error {
		run, _ := tx.Runs().Get(id)
		if run.Host == host && run.Status.IsLive() {
			if confirmed = squad.Confirm(tx, run); !confirmed {
				tx.OnCommit(func() { e.runners.noteEnded(id) })
			}
		}
		return nil
	})
	return confirmed && err == nil, err
}
