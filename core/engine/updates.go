package engine

import (
	"log/slog"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/tools"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

// unstoredEndings names the condition that lasts while the ending of some run is only in memory.
const unstoredEndings = "endings"

// HandleUpdate takes an update from this machine's runner. A run whose request cannot be stored is
// stopped, since nobody would ever answer it.
func (e *Engine) HandleUpdate(update core.Update) {
	err := e.HandleUpdateFrom("", 0, update)
	if err == nil {
		return
	}
	// Progress is made good by the next, and an ending is tried again. Any other update is lost.
	lost := core.Say("trouble.update_lost").With("Run", update.Run.String()).Because(err)
	switch {
	case update.End != nil || update.Change != nil:
		unstored := core.Say("trouble.ending_unstored").With("Run", update.Run.String()).Because(err)
		e.parts.Troubles.Set(trouble.Condition{Name: unstoredEndings, Trouble: unstored})
		e.keepUnstored(update)
	case update.Request != nil || update.Tool != nil:
		e.parts.Troubles.Record(lost)
		e.parts.Local(core.Order{Run: update.Run, Stop: new(core.Say("stop.store"))})
	case update.Progress != nil:
		slog.Info("a run's progress could not be stored", "run", update.Run, "error", err)
	default:
		e.parts.Troubles.Record(lost)
	}
}

// HandleUpdateFrom takes an update from a machine's runner. A worker gives its updates rising numbers, and a
// number that was already handled changes nothing. After an error, the update must be given again.
func (e *Engine) HandleUpdateFrom(host string, number uint64, update core.Update) error {
	if update.Change != nil {
		return e.handleChangeResult(host, update.Run, *update.Change)
	}
	if update.End != nil {
		defer e.runners.noteEnded(update.Run)
	}
	var call *tools.Call
	if update.Tool != nil {
		err := e.View(func(tx *txn.Tx) error {
			call = tools.Prepare(tx, update.Run, *update.Tool)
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
	if update.Progress != nil || update.Performed != 0 || update.Denied != nil || update.Crossed != nil {
		commit = e.commit
	}
	return commit(func(tx *txn.Tx) error {
		run, _ := tx.Runs().Get(update.Run)
		if run.Host != host || number != 0 && number <= run.LastSeq {
			return nil
		}
		if !run.Status.IsLive() || update.End != nil && change.IsLanding(tx.Tx, run) {
			applyLate(tx, run, update)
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

// applyLate takes an update about a run whose agent is known to have ended.
func applyLate(tx *txn.Tx, run core.Run, update core.Update) {
	if update.End != nil {
		squad.KeepLateEnding(tx, run, *update.End)
	} else if update.Crossed != nil {
		// A worker that was cut off has done it all the same, or it is of an action on the run's change.
		tx.Log(crossedEvent(run, update))
	}
}

func apply(tx *txn.Tx, run core.Run, update core.Update) {
	switch {
	case update.Progress != nil:
		squad.NoteProgress(tx, run, *update.Progress)
	case update.Request != nil && run.Stopping.IsZero():
		squad.PassOn(tx, approval.Open(tx, run, squad.Ancestors(tx, run), *update.Request))
	case update.Withdrawn != 0:
		approval.Withdraw(tx, run.ID, update.Withdrawn)
		squad.DropAwait(tx, run.ID, update.Withdrawn)
	case update.Performed != 0:
		approval.MarkPerformed(tx, run.ID, update.Performed)
	case update.Denied != nil:
		tx.Log(core.Event{Kind: core.ActionDenied, Job: run.Job, Run: run.ID, Text: describe(*update.Denied)})
	case update.Crossed != nil:
		tx.Log(crossedEvent(run, update))
	case update.Tell != nil:
		squad.NoteTell(tx, run, *update.Tell)
	case update.End != nil:
		squad.End(tx, run, *update.End)
	}
}

func crossedEvent(run core.Run, update core.Update) core.Event {
	return core.Event{Kind: core.SandboxCrossed, Job: run.Job, Run: run.ID, Crossing: update.Crossed}
}

// describe gives the journal's text for a denial. It names the action once, even when the reason quotes it.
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
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(updates) > 0 && len(e.unstored) == 0 {
		e.parts.Troubles.Clear(unstoredEndings)
	}
}
