package engine

import (
	"log/slog"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/scene"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/tools"
)

// Recover records as interrupted the runs that were live on this machine when the last daemon
// ended, and closes their cards. Call it once, before any chat input is acted on.
func (e *Engine) Recover() error {
	return e.interrupt(core.Say("fail.crash"), func(run core.Run) bool {
		return run.Host == "" || e.parts.Workers == nil
	})
}

// Abandon records as interrupted the live runs of a worker that will not finish them.
func (e *Engine) Abandon(host string, reason core.Phrase, lost func(core.RunID) bool) error {
	return e.interrupt(reason, func(run core.Run) bool { return run.Host == host && lost(run.ID) })
}

func (e *Engine) interrupt(reason core.Phrase, matches func(core.Run) bool) error {
	// Newest first, so that children are not taken for stopped by the end of their parents.
	return e.inBatches(func(s *scene.Scene) (batch []core.Run) {
		for run := range s.Runs().NewestIn(core.LiveRuns) {
			if matches(run) {
				batch = append(batch, run)
			}
		}
		return batch
	}, func(s *scene.Scene, run core.Run) {
		squad.Interrupt(s, run, reason)
		s.OnCommit(func() { e.runners.noteEnded(run.ID) })
	})
}

// inBatches changes runs, a few to a transaction, until pending finds no more.
func (e *Engine) inBatches(pending func(*scene.Scene) []core.Run, change func(*scene.Scene, core.Run)) error {
	for more := true; more; {
		if err := e.Update(func(s *scene.Scene) error {
			runs := pending(s)
			more = len(runs) > 0
			for _, listed := range runs[:min(len(runs), squad.BatchSize)] {
				if run, _ := s.Runs().Get(listed.ID); !run.Status.HasEnded() {
					change(s, run)
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// Report takes an update from this machine's runner. A run whose request cannot be stored is
// stopped, since nobody would ever answer it.
func (e *Engine) Report(update core.Update) {
	err := e.Hear("", 0, update)
	if err == nil {
		return
	}
	slog.Error("a run's news could not be stored", "run", update.Run, "error", err)
	switch {
	case update.End != nil:
		e.keepUnstored(update)
	case update.Ask != nil || update.Tool != nil:
		e.parts.Local(core.Order{Run: update.Run, Stop: new(core.Say("stop.store"))})
	}
}

// Hear takes an update from a machine's runner. A worker gives its updates rising numbers, and a
// number that was already heard changes nothing. After an error, the update must be given again.
func (e *Engine) Hear(host string, number uint64, update core.Update) error {
	if update.End != nil {
		defer e.runners.noteEnded(update.Run)
	}
	commit := e.Update
	if update.Progress != nil || update.Performed != 0 || update.Denied != nil {
		commit = e.commit
	}
	return commit(func(s *scene.Scene) error {
		run, _ := s.Runs().Get(update.Run)
		if run.Host != host || number != 0 && number <= run.Heard {
			return nil
		}
		if !run.Status.IsLive() {
			if update.End != nil {
				squad.KeepLateEnding(s, run, *update.End)
			}
			return nil
		}
		if number != 0 {
			run.Heard = number
			s.Runs().Put(run)
		}
		e.apply(s, run, update)
		return nil
	})
}

func (e *Engine) apply(s *scene.Scene, run core.Run, update core.Update) {
	switch {
	case update.Progress != nil:
		squad.NoteProgress(s, run, *update.Progress)
	case update.Ask != nil && run.Stopping.IsZero():
		squad.ShowToParent(s, approval.Open(s, run, squad.Ancestors(s, run), *update.Ask))
	case update.Withdrawn != 0:
		approval.Withdraw(s, run.ID, update.Withdrawn)
		squad.DropAwait(s, run.ID, update.Withdrawn)
	case update.Performed != 0:
		approval.MarkPerformed(s, run.ID, update.Performed)
	case update.Denied != nil:
		denial := core.Say("event.denied").With("Action", update.Denied.Action).WithPhrase("Why", update.Denied.Why)
		s.Log(core.Event{Kind: core.ActionDenied, Job: run.Job, Run: run.ID, Text: denial})
	case update.Tool != nil:
		tools.Call(s, &e.readers, run, *update.Tool)
	case update.End != nil:
		squad.End(s, run, *update.End)
	}
}

// keepUnstored holds the ending of a run until the store takes writes again.
func (e *Engine) keepUnstored(update core.Update) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.unstored = append(e.unstored, update)
}

func (e *Engine) retryUnstored() {
	if by := e.unstoredStop.Load(); by != nil {
		// A failure leaves it to be tried again.
		_, _ = e.StopAll(*by)
	}
	e.mu.Lock()
	updates := e.unstored
	e.unstored = nil
	e.mu.Unlock()
	for _, update := range updates {
		e.Report(update)
	}
}
