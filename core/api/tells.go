package api

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// Tell stores a message for the agent of a run, and returns before it is heard. A job's name means its live run, or
	// else its queued one; with several, the error is a WhichRunError. In a chat it also sends the message that says
	// whether it has been heard. For a run that has ended, the record is unheard already.
	Tell = compound("tell", OwnerOnly, tell)
	// GetTell says how a tell stands.
	GetTell = query("tell.get", OwnerOnly, getTell)
	// Retell sends a tell that went unheard as Reply would, or as Ask would if its run had no conversation.
	Retell = change("tell.again", OwnerOnly, retell)
	// Watch finds a run that has not ended as Tell does, and with no text the only one. In a chat it also sends the
	// live message of its squad.
	Watch = compound("watch", OwnerOnly, watch)
	// ListUnheard lists the tells that a run has yet to hear or never heard, oldest first. It finds the run as GetRun
	// does.
	ListUnheard = query("tell.unheard", OwnerOnly, listUnheard)

	tellOps = []Operation{Tell, GetTell, ListUnheard, Retell, Watch}
)

// ErrTellFiles refuses files with a tell: what a run may read is fixed when it starts.
var ErrTellFiles = core.Say("tell.no_files")

// Told is a message from the owner to an agent at work.
type Told struct {
	ID core.TellID `json:"id,string"`
	// Run is the one that is to hear it, has heard it, or was the last that could have.
	Run    core.RunID      `json:"run,string"`
	Job    string          `json:"job"`
	Text   string          `json:"text"`
	By     Person          `json:"by"`
	Status core.TellStatus `json:"status"`
	// State is Status in words, with what a waiting one waits for.
	State string    `json:"state"`
	At    time.Time `json:"at"`
	Heard time.Time `json:"heard,omitzero"`
	// CanRetell says that Retell takes it.
	CanRetell bool `json:"can_retell,omitempty"`
}

// TellRecord is the record of a stored tell.
func TellRecord(tx *core.Tx, cfg *config.Config, printer locales.Printer, tell core.Tell) Told {
	run, _ := tx.Runs().Get(tell.Run)
	var state core.Phrase
	switch {
	case tell.Status == core.TellHeard:
		state = core.Say("tell.heard").With("When", printer.Clock(tell.Heard))
	case tell.Status == core.TellWaiting:
		state = core.Say("tell.waiting").WithPhrase("Why", whyNotHeard(tx, cfg, run, tell))
	case tell.SentIn != 0:
		state = core.Say("tell.sent_in").With("Next", tell.SentIn.String())
	default:
		state = squad.Unheard(run)
	}
	return Told{
		ID: tell.ID, Run: tell.Run, Job: run.Job, Text: tell.Text, By: personOf(tell.By), Status: tell.Status,
		State: printer.Say(state.With("Job", run.Job).With("Run", tell.Run.String())),
		At:    tell.At, Heard: tell.Heard, CanRetell: squad.CanRetell(run, tell),
	}
}

func whyNotHeard(tx *core.Tx, cfg *config.Config, run core.Run, tell core.Tell) core.Phrase {
	switch {
	case !run.Stopping.IsZero():
		return core.Say("tell.why_stopping")
	case cfg.RunsCommands(run.Agent):
		return core.Say("tell.why_commands")
	case run.Status == core.RunQueued:
		return core.Say("tell.why_queued")
	case changes.IsLanding(tx, run):
		return core.Say("tell.why_landing")
	case tell.Timing == core.BetweenTurns:
		return core.Say("tell.why_turn")
	case run.Status == core.RunWaiting:
		return core.Say("tell.why_request")
	}
	return core.Say("tell.why_working")
}

func (tx *opTx) tellRecord(tell core.Tell) Told {
	return TellRecord(tx.records(), tx.Config, tx.printer, tell)
}

func tell(c *call, prompt Prompt) (Told, error) {
	switch {
	case len(prompt.Files) > 0:
		return Told{}, ErrTellFiles
	case prompt.To == "":
		return Told{}, core.Say("tell.usage")
	}
	return withRunAtWork(c, prompt.To, func(tx *opTx, run core.Run) (Told, error) {
		stored, err := squad.Tell(tx.Tx, tx.by, run, prompt.Text)
		if err != nil {
			return Told{}, err
		}
		tx.LogAction(tx.by, core.Event{
			Job: run.Job, Run: stored.Run, Text: core.Say("tell.acted").With("Job", run.Job),
			Detail: literal.Line(stored.Text, detailLength),
		})
		return tx.tellRecord(stored), nil
	})
}

func getTell(tx *opTx, typed string) (Told, error) {
	stored, err := tx.findTell(typed)
	if err != nil {
		return Told{}, err
	}
	return tx.tellRecord(stored), nil
}

func listUnheard(tx *opTx, typed string) ([]Told, error) {
	run, err := tx.runToShow(typed)
	isUnheard := func(tell core.Tell) bool { return tell.Run == run.ID && tell.Status != core.TellHeard }
	return page(Listing{}, where(tx.Tells().In(core.TellsOfSquad(run.Squad)), isUnheard), tx.tellRecord), err
}

func retell(tx *opTx, typed string) (Started, error) {
	stored, err := tx.findTell(typed)
	if err != nil {
		return Started{}, err
	}
	run, err := squad.Retell(tx.Tx, tx.by, stored)
	if err != nil {
		return Started{}, err
	}
	return tx.started(run, core.Say("acted.replied").With("Job", run.Job), stored.Text), nil
}

func watch(c *call, typed string) (Run, error) {
	return withRunAtWork(c, typed, func(tx *opTx, run core.Run) (Run, error) {
		run, err := squad.Watch(tx.Tx, tx.by, run)
		return tx.runRecord(run), err
	})
}

// withRunAtWork changes something about the run that was typed. That is looked up on a snapshot first, since it may
// take reading every queued run.
func withRunAtWork[Out any](c *call, typed string, do func(*opTx, core.Run) (Out, error)) (none Out, _ error) {
	found, err := read(c, func(tx *opTx) (core.Run, error) { return tx.runAtWork(typed) })
	if err != nil {
		return none, err
	}
	return write(c, func(tx *opTx) (Out, error) {
		run, err := tx.Run(found.ID)
		if err != nil {
			return none, err
		}
		return do(tx, run)
	})
}

// runAtWork finds the run to tell or to watch. A job's name means its live run or else its queued one, and never a
// follow-up that is not yet due.
func (tx *opTx) runAtWork(typed string) (core.Run, error) {
	return tx.findRun(typed, func(job string) (core.Run, error) {
		runs := slices.DeleteFunc(tx.unfinishedLeaders(job), func(run core.Run) bool { return run.IsForLater(tx.Now) })
		if slices.ContainsFunc(runs, func(run core.Run) bool { return run.Status.IsLive() }) {
			runs = slices.DeleteFunc(runs, func(run core.Run) bool { return !run.Status.IsLive() })
		}
		switch {
		case len(runs) == 1:
			return runs[0], nil
		case len(runs) > 1:
			return core.Run{}, WhichRunError{recordsOf(runs, tx.runRecord)}
		case job == "":
			return core.Run{}, core.Say("tell.nothing_at_work")
		}
		return core.Run{}, core.Say("tell.not_at_work").With("Job", job)
	})
}

func (tx *opTx) findTell(typed string) (core.Tell, error) {
	id, err := parseID[core.TellID](typed)
	stored, found := tx.Tells().Get(id)
	if err == nil && !found {
		err = core.Say("tell.gone")
	}
	return stored, err
}
