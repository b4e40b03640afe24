package engine

import (
	"log/slog"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/tools"
	"github.com/veglia-bot/veglia/core/txn"
)

// Recover records as interrupted the runs that were live on this machine when the last daemon
// ended, and closes their cards. Call it once, before any chat input is acted on.
func (e *Engine) Recover() error {
	return e.interrupt(core.Say("fail.crash"), true, func(run core.Run) bool {
		return run.Host == "" || e.parts.Workers == nil
	})
}

// Abandon records as interrupted the live runs of a worker that will not finish them.
func (e *Engine) Abandon(host string, reason core.Phrase, lost func(core.RunID) bool) error {
	return e.interrupt(reason, false, func(run core.Run) bool { return run.Host == host && lost(run.ID) })
}

func (e *Engine) interrupt(reason core.Phrase, endUnknown bool, matches func(core.Run) bool) error {
	// Requests are closed apart, since a few runs can have more than one transaction holds.
	if err := inBatches(e, func(tx *txn.Tx) []core.Request {
		return slices.DeleteFunc(slices.Collect(tx.Requests().In(core.OpenRequests)), func(request core.Request) bool {
			run, _ := tx.Runs().Get(request.Run)
			return !matches(run)
		})
	}, func(tx *txn.Tx, request core.Request) { approval.Withdraw(tx, request.Run, request.Call) }); err != nil {
		return err
	}
	// Newest first, so that children are not taken for stopped by the end of their parents.
	return inBatches(e, func(tx *txn.Tx) []core.Run {
		return slices.DeleteFunc(slices.Collect(tx.Runs().NewestIn(core.LiveRuns)), func(run core.Run) bool { return !matches(run) })
	}, func(tx *txn.Tx, listed core.Run) {
		if run, _ := tx.Runs().Get(listed.ID); run.Status.IsLive() {
			run.EndUnknown = endUnknown
			tx.SaveRun(run)
			squad.Interrupt(tx, run, reason)
			tx.OnCommit(func() { e.runners.noteEnded(run.ID) })
		}
	})
}

// inBatches changes records, a few to a transaction, until pending finds no more. Finding none does
// not wake the loop, which may be the caller.
func inBatches[V any](e *Engine, pending func(*txn.Tx) []V, change func(*txn.Tx, V)) error {
	for more := true; more; {
		if err := e.commit(func(tx *txn.Tx) error {
			records := pending(tx)
			if more = len(records) > 0; more {
				tx.OnCommit(e.Wake)
			}
			for _, record := range records[:min(len(records), squad.BatchSize)] {
				change(tx, record)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// HandleUpdate takes an update from this machine's runner. A run whose request cannot be stored is
// stopped, since nobody would ever answer it.
func (e *Engine) HandleUpdate(update core.Update) {
	err := e.HandleUpdateFrom("", 0, update)
	if err == nil {
		return
	}
	slog.Error("a run's news could not be stored", "run", update.Run, "error", err)
	switch {
	case update.End != nil:
		e.keepUnstored(update)
	case update.Request != nil || update.Tool != nil:
		e.parts.Local(core.Order{Run: update.Run, Stop: new(core.Say("stop.store"))})
	}
}

// HandleUpdateFrom takes an update from a machine's runner. A worker gives its updates rising numbers, and a
// number that was already heard changes nothing. After an error, the update must be given again.
func (e *Engine) HandleUpdateFrom(host string, number uint64, update core.Update) error {
	if update.End != nil {
		defer e.runners.noteEnded(update.Run)
	}
	var call *tools.Call
	if update.Tool != nil {
		err := e.View(func(tx *txn.Tx) error {
			call = tools.Prepare(tx, *update.Tool)
			return nil
		})
		if call != nil {
			defer call.Close()
		}
		if err != nil {
			return err
		}
	}
	commit := e.Transact
	if update.Progress != nil || update.Performed != 0 || update.Denied != nil {
		commit = e.commit
	}
	return commit(func(tx *txn.Tx) error {
		run, _ := tx.Runs().Get(update.Run)
		if run.Host != host || number != 0 && number <= run.LastSeq {
			return nil
		}
		if !run.Status.IsLive() {
			if update.End != nil {
				squad.KeepLateEnding(tx, run, *update.End)
			}
			return nil
		}
		if number != 0 {
			run.LastSeq = number
			tx.Runs().Put(run)
		}
		if call != nil {
			call.Apply(tx, &e.readers, run)
		} else {
			apply(tx, run, update)
		}
		return nil
	})
}

func apply(tx *txn.Tx, run core.Run, update core.Update) {
	switch {
	case update.Progress != nil:
		squad.NoteProgress(tx, run, *update.Progress)
	case update.Request != nil && run.Stopping.IsZero():
		squad.ShowToParent(tx, approval.Open(tx, run, squad.Ancestors(tx, run), *update.Request))
	case update.Withdrawn != 0:
		approval.Withdraw(tx, run.ID, update.Withdrawn)
		squad.DropAwait(tx, run.ID, update.Withdrawn)
	case update.Performed != 0:
		approval.MarkPerformed(tx, run.ID, update.Performed)
	case update.Denied != nil:
		tx.Log(core.Event{Kind: core.ActionDenied, Job: run.Job, Run: run.ID, Text: describe(*update.Denied)})
	case update.End != nil:
		squad.End(tx, run, *update.End)
	}
}

// describe names the action once, even when the reason quotes it.
func describe(denial core.Denial) core.Phrase {
	if slices.ContainsFunc(denial.Why.Vars, func(v core.Var) bool { return v.Text == denial.Action }) {
		return denial.Why
	}
	return core.Say("event.denied").With("Action", denial.Action).WithPhrase("Why", denial.Why)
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
		e.HandleUpdate(update)
	}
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

// StepOf names the job of a live run that only runs the commands that the owner wrote. A child does
// not count, since an agent chose what it does.
func (e *Engine) StepOf(id core.RunID) (job string, isStep bool) {
	run, err := query(e, func(tx *txn.Tx) (core.Run, error) { return tx.Run(id) })
	isShell := e.parts.Live.Current().RunsCommands(run.Agent)
	return run.Job, err == nil && isShell && run.Status.IsLive() && run.Parent == 0
}
