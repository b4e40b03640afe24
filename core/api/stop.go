package api

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
)

var (
	// Stop ends a run and all under it, and returns once their processes are gone. A job's name means its
	// live run, or else a queued one. No text means the only squad there is; with several, the error is
	// a WhichRunError.
	Stop = compound("stop", OwnerAndAssistant, stop)
	// StopAll pauses, ends every squad, and returns once their processes are gone. It stops this
	// machine's runs even when the store cannot be written, and then gives both a record and an error.
	StopAll = compound("stopall", OwnerAndAssistant, stopAll)

	stopOps = []Operation{Stop, StopAll}
)

// Stopped is the outcome of a stop.
type Stopped struct {
	// Count is how many runs were queued or live.
	Count int `json:"stopped"`
	// Unconfirmed names the machines where some run is not known to have ended.
	Unconfirmed []string `json:"unconfirmed"`
	// Run is the one that Stop was asked to end, as it stood before.
	Run Run `json:"run,omitzero"`
}

func stop(c *call, typed string) (Stopped, error) {
	// The run is looked up on a snapshot, since that may read every queued run.
	run, err := read(c, func(tx *opTx) (core.Run, error) { return tx.runToStop(typed) })
	if err != nil {
		return Stopped{}, err
	}
	stopping, err := write(c, func(tx *opTx) (engine.Stopping, error) {
		current, err := tx.Run(run.ID)
		if err != nil {
			return engine.Stopping{}, err
		}
		return tx.engine.Stop(tx.Tx, tx.by, current)
	})
	if err != nil {
		return Stopped{}, err
	}
	stopped := c.waitFor(stopping)
	stopped.Run = RunRecord(c.Printer(), run)
	return stopped, nil
}

func stopAll(c *call, _ None) (Stopped, error) {
	stopping, err := c.Engine.StopAll(c.caller.Actor)
	if err != nil {
		err = core.Say("control.pause_unsaved").WithPhrase("Cause", config.PhraseOf(err))
	}
	return c.waitFor(stopping), err
}

func (c *call) waitFor(stopping engine.Stopping) Stopped {
	c.beforeWait()
	return Stopped{Count: stopping.Count(), Unconfirmed: append([]string{}, stopping.Wait(c.ctx)...)}
}
