package engine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// localStopTimeout is how long a stop waits for this machine's processes to exit.
	localStopTimeout = 30 * time.Second
	// workerStopTimeout is how long a stop waits for other machines to confirm.
	workerStopTimeout = 8 * time.Second
)

// Stopping is a stop that has been ordered. Wait says when it has taken effect.
type Stopping struct {
	engine *Engine
	runs   map[core.RunID]struct{}
}

// StopAll pauses and ends every squad. It stops this machine's runs before it writes anything, so
// the Stopping is valid even with an error: nothing starts, and the loop goes on trying to store it.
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

	err := e.Transact(func(tx *txn.Tx) error {
		notePause(tx, by)
		pauseAll(tx)
		tx.LogAction(by, core.Event{Text: core.Say("acted.stopped_all")})
		return nil
	})
	err = errors.Join(err, inBatches(e, func(tx *txn.Tx) iter.Seq[core.Run] {
		isToStop := func(run core.Run) bool { return run.Stopping.IsZero() && !run.IsForLater(tx.Now) }
		return runsWhere(isToStop, tx.Runs().In(core.LiveRuns), tx.Runs().In(core.QueuedRuns))
	}, func(tx *txn.Tx, run core.Run) {
		for _, under := range squad.Unfinished(tx, run) {
			stopped[under.ID] = struct{}{}
		}
		squad.Stop(tx, run, reason)
	}))
	err = errors.Join(err, e.forEachPending(func(tx *txn.Tx, pending core.Change) {
		if pending.Host != "" && pending.Pending.Action.CanBeStopped() {
			change.Cancel(tx, pending, reason)
		}
	}))
	if err == nil {
		// The command is marked as executed only now, so that after a crash halfway it is carried out again.
		err = e.Execute(by, func(*txn.Tx) error { return nil })
	}
	if err != nil {
		e.unstoredStop.Store(&by)
		e.notePauseRefused()
	} else {
		e.unstoredStop.Store(nil)
	}
	return Stopping{e, stopped}, err
}

// IsHalted reports whether a stop of everything is not yet on disk.
func (e *Engine) IsHalted() bool { return e.halted.Load() > 0 || e.unstoredStop.Load() != nil }

// Stop ends a run and everything under it. For a run that leads a squad, that includes later
// steps. A queued follow-up is cancelled.
func (e *Engine) Stop(tx *txn.Tx, by core.Actor, run core.Run) (Stopping, error) {
	stopped := map[core.RunID]struct{}{}
	for _, unfinished := range squad.Unfinished(tx, run) {
		stopped[unfinished.ID] = struct{}{}
		squad.Stop(tx, unfinished, core.Say("stop.owner"))
	}
	if len(stopped) == 0 {
		return Stopping{}, core.Say("error.run_ended").With("Run", run.ID.String())
	}
	tx.LogAction(by, core.Event{Job: run.Job, Run: run.ID, Text: core.Say("acted.stopped")})
	tx.RefreshReport()
	return Stopping{e, stopped}, nil
}

// Count is how many runs were queued or live.
func (s Stopping) Count() int { return len(s.runs) }

// Wait returns once the runs' processes are gone, or after a time limit. It names the machines on which
// some run is not known to have ended.
func (s Stopping) Wait(ctx context.Context) (unconfirmed []string) {
	// The loop does this too, and says so if it keeps failing. Here it only has the cards closed before the answer.
	_ = s.engine.finishLeftovers()
	began := time.Now()
	for {
		local, ended := s.engine.runners.live()
		hosts, limit := s.engine.workersRunning(s.runs), workerStopTimeout
		if slices.ContainsFunc(local, s.includes) {
			hosts, limit = append(hosts, s.engine.parts.Live.Current().Host), localStopTimeout
		}
		if len(hosts) == 0 {
			return nil
		}
		select {
		case <-ended:
		case <-time.After(limit - time.Since(began)):
			return hosts
		case <-ctx.Done():
			return hosts
		}
	}
}

func (s Stopping) includes(run core.RunID) bool {
	_, found := s.runs[run]
	return found
}

func (e *Engine) workersRunning(runs map[core.RunID]struct{}) []string {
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
