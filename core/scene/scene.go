// Package scene gives the parts of the engine one transaction, together with the time, the
// settings and the outputs that hold for it.
package scene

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

// Scene is valid for one transaction. A change, its journal entry, its notice and its order to a
// runner all commit together or not at all.
type Scene struct {
	*core.Tx
	// Now is in the owner's zone.
	Now         time.Time
	Config      *config.Config
	Preferences core.Preferences
	Outbox      core.Poster
	Runners     Runners
}

// Log appends an event to the journal.
func (s *Scene) Log(event core.Event) {
	event.At = s.Now
	s.Record(event)
}

// Post sends a notice to the owner.
func (s *Scene) Post(notice core.Notice) {
	notice.At = s.Now
	s.Outbox.Post(s.Tx, notice)
}

// PostAbout sends a notice about a run. What the owner started from a chat is never held, and an
// attended squad makes no sound in quiet hours.
func (s *Scene) PostAbout(run core.Run, notice core.Notice) {
	notice.Run, notice.Job, notice.To = run.ID, run.Job, run.Origin
	switch {
	case notice.Urgency != core.Ordinary:
	case run.Attended:
		notice.Urgency = core.Urgent
	case !run.Origin.IsZero():
		notice.Urgency = core.Awaited
	}
	s.Post(notice)
}

// Alert tells the owner some news of Veglia's own.
func (s *Scene) Alert(text core.Phrase, presses ...core.Press) {
	s.Post(core.Notice{Kind: core.AlertNotice, Text: text, Presses: presses})
}

// Trouble is an Alert that the next report repeats.
func (s *Scene) Trouble(text core.Phrase) {
	s.Log(core.Event{Kind: core.Trouble, Text: text})
	s.Alert(text)
}

// Order sends an order to a live run.
func (s *Scene) Order(run core.Run, order core.Order) {
	order.Run = run.ID
	s.Runners.Send(s.Tx, run.Host, order)
}

// SaveRun stores a changed run, and keeps an attended squad's live message true.
func (s *Scene) SaveRun(run core.Run) {
	s.Runs().Put(run)
	if run.Attended {
		s.Outbox.Redraw(s.Tx, core.ProgressSubject(run.Squad))
	}
}

// Run finds a run, or fails.
func (s *Scene) Run(id core.RunID) (core.Run, error) {
	run, found := s.Runs().Get(id)
	if !found {
		return run, core.Say("error.no_run").With("Run", id.String())
	}
	return run, nil
}

// IsShell reports whether a profile runs commands and not a model.
func (s *Scene) IsShell(agent string) bool { return s.Config.Agents[agent].Type == core.ShellAgent }
