package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// stopPatience is how long a stop waits for this machine's processes to go.
	stopPatience = 30 * time.Second
	// workerPatience is how long it waits for other machines to confirm.
	workerPatience = 8 * time.Second
)

// Stopping is a stop that has been ordered. Wait says when it has taken effect.
type Stopping struct {
	engine *Engine
	runs   map[core.RunID]struct{}
}

// Stopped is the result of a stop.
type Stopped struct {
	// Runs counts those that were queued or live.
	Runs int `json:"runs"`
	// Unconfirmed names the machines where some run is not known to have ended.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
}

// StopAll pauses and ends every squad. It stops this machine's runs before it writes anything, so
// the Stopping is good even with an error: nothing starts, and the loop goes on trying to store it.
func (e *Engine) StopAll(by core.Actor) (Stopping, error) {
	reason := core.Say("stop.all")
	e.halted.Add(1)
	defer e.halted.Add(-1)
	local, _ := e.runners.live()
	stopped := map[core.RunID]struct{}{}
	for _, run := range local {
		stopped[run] = struct{}{}
		e.parts.Local(core.Order{Run: run, Stop: &reason})
	}

	// The order counts as obeyed only at the end, so that a crash halfway has it carried out again.
	pauser := by
	pauser.Input = ""
	err := errors.Join(e.Pause(pauser, ""), inBatches(e, func(tx *txn.Tx) []core.Run {
		runs := slices.AppendSeq(slices.Collect(tx.Runs().In(core.LiveRuns)), tx.Runs().In(core.QueuedRuns))
		return slices.DeleteFunc(runs, func(run core.Run) bool { return !run.Stopping.IsZero() || run.IsForLater(tx.Now) })
	}, func(tx *txn.Tx, run core.Run) {
		for _, under := range squad.Unfinished(tx, run) {
			stopped[under.ID] = struct{}{}
		}
		squad.Stop(tx, run, reason)
	}))
	if err == nil {
		err = e.obey(by, func(*txn.Tx) error { return nil })
	}
	if err != nil {
		e.unstoredStop.Store(&by)
	} else {
		e.unstoredStop.Store(nil)
	}
	return Stopping{e, stopped}, err
}

// IsHalted reports whether a stop of everything is not yet on disk.
func (e *Engine) IsHalted() bool { return e.halted.Load() > 0 || e.unstoredStop.Load() != nil }

// Stop ends a run and everything under it. For a run that leads a squad, that includes later
// steps. A queued follow-up is cancelled.
func (e *Engine) Stop(by core.Actor, id core.RunID) (Stopping, error) {
	stopped := map[core.RunID]struct{}{}
	return Stopping{e, stopped}, e.obey(by, func(tx *txn.Tx) error {
		run, err := tx.Run(id)
		if err != nil {
			return err
		}
		for _, unfinished := range squad.Unfinished(tx, run) {
			stopped[unfinished.ID] = struct{}{}
			squad.Stop(tx, unfinished, core.Say("stop.owner"))
		}
		if len(stopped) == 0 {
			return core.Say("error.run_ended").With("Run", id.String())
		}
		redrawReport(tx)
		return nil
	})
}

// Wait returns once the runs' processes are gone, or their machines have had their time.
func (st Stopping) Wait(ctx context.Context) Stopped {
	e, runs, began := st.engine, st.runs, time.Now()
	for {
		local, ended := e.runners.live()
		hosts, patience := e.workersStillAt(runs), workerPatience
		if slices.ContainsFunc(local, func(run core.RunID) bool { _, found := runs[run]; return found }) {
			hosts, patience = append(hosts, e.parts.Live.Current().Host), stopPatience
		}
		result := Stopped{Runs: len(runs), Unconfirmed: hosts}
		if len(hosts) == 0 {
			return result
		}
		select {
		case <-ended:
		case <-time.After(patience - time.Since(began)):
			return result
		case <-ctx.Done():
			return result
		}
	}
}

func (e *Engine) workersStillAt(runs map[core.RunID]struct{}) []string {
	if e.parts.Workers == nil {
		return nil
	}
	// A store that cannot be read names no worker, and the caller already has its error.
	hosts, _ := core.Read(e.parts.Store, func(tx *core.Tx) (hosts []string) {
		for run := range tx.Runs().In(core.LiveRuns) {
			if _, found := runs[run.ID]; found && run.Host != "" && !slices.Contains(hosts, run.Host) {
				hosts = append(hosts, run.Host)
			}
		}
		return hosts
	})
	return hosts
}
