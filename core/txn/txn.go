// Package txn gives the parts of the engine one transaction, together with the time, the
// settings and the outputs that hold for it.
package txn

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Runners reaches the runner of each machine.
type Runners interface {
	// Send has an order delivered if, and only if, tx commits. An empty host is this machine.
	Send(tx *core.Tx, host string, order core.Order)
	// Present reports whether a worker can take a run now.
	Present(host string) bool
}

// Tx is valid for one transaction. A change, its journal entry, its notice and its order to a
// runner all commit together or not at all.
type Tx struct {
	*core.Tx
	// Now is in the owner's zone.
	Now         time.Time
	Config      *config.Config
	Preferences core.Preferences
	Outbox      core.Outbox
	Runners     Runners
}

// Log appends an event to the journal.
func (tx *Tx) Log(event core.Event) {
	event.At = tx.Now
	tx.Record(event)
}

// LogAction records in the journal that an owner did something. The event has at least Text.
func (tx *Tx) LogAction(by core.Actor, event core.Event) {
	event.Kind, event.By = core.OwnerActed, by
	tx.Log(event)
}

// RefreshReport has the latest report edited, so that it loses the buttons of what is now settled.
func (tx *Tx) RefreshReport() {
	if line, found := core.First(tx.Diary().Newest()); found {
		tx.Outbox.Refresh(tx.Tx, core.ReportSubject(line.Report))
	}
}

// Post sends a notice to the owner.
func (tx *Tx) Post(notice core.Notice) {
	notice.At = tx.Now
	tx.Outbox.Post(tx.Tx, notice)
}

// PostAbout sends a notice about a run. Quiet hours do not hold a notice about a squad that is attended, or that
// the owner started from a chat. That of an attended squad makes no sound during them.
func (tx *Tx) PostAbout(run core.Run, notice core.Notice) {
	notice.Run, notice.Job, notice.To = run.ID, run.Job, run.Origin
	switch {
	case notice.Urgency != core.Ordinary:
	case run.Attended:
		notice.Urgency = core.Urgent
	case !run.Origin.IsZero():
		notice.Urgency = core.Awaited
	}
	tx.Post(notice)
}

// Alert sends the owner a message from Veglia itself, with the presses as its buttons.
func (tx *Tx) Alert(text core.Phrase, presses ...core.Press) {
	tx.Post(core.Notice{Kind: core.AlertNotice, Text: text, Presses: presses})
}

// Trouble is an Alert that the next report repeats.
func (tx *Tx) Trouble(text core.Phrase) {
	tx.Log(core.Event{Kind: core.Trouble, Text: text})
	tx.Alert(text)
}

// Order sends an order to a live run.
func (tx *Tx) Order(run core.Run, order core.Order) {
	order.Run = run.ID
	tx.Runners.Send(tx.Tx, run.Host, order)
}

// SaveRun stores a changed run with its time counted, and has its squad's live messages edited to match.
func (tx *Tx) SaveRun(run core.Run) {
	run.Time = run.TimeAt(tx.Now)
	tx.Runs().Put(run)
	if _, isWatched := tx.Watches().Get(run.Squad); run.Attended || isWatched {
		tx.Outbox.Refresh(tx.Tx, core.ProgressSubject(run.Squad))
	}
}

// Run finds a run, or fails.
func (tx *Tx) Run(id core.RunID) (core.Run, error) {
	run, found := tx.Runs().Get(id)
	if !found {
		return run, core.Say("error.no_run").With("Run", id.String())
	}
	return run, nil
}
