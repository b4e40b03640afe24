package api

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ListJournal lists what happened and who did it, newest first.
	ListJournal = query("journal", OwnerOnly, listJournal)

	journalOps = []Operation{ListJournal}
)

// detailLength bounds the part of an action or a prompt that the journal repeats.
const detailLength = 200

// JournalListing chooses a part of the journal.
type JournalListing struct {
	Listing
	// ByOwners keeps only what an owner, or an owner's assistant, did.
	ByOwners bool `json:"by_owners,omitempty"`
}

// Event is one entry of the journal.
type Event struct {
	ID      core.EventID   `json:"id,string"`
	At      time.Time      `json:"at"`
	Kind    core.EventKind `json:"kind"`
	Job     string         `json:"job,omitempty"`
	Run     core.RunID     `json:"run,string,omitempty"`
	Request core.RequestID `json:"request,omitempty"`
	Change  core.ChangeID  `json:"change,string,omitempty"`
	// By is zero for what Veglia or a run did by itself.
	By   Person `json:"by,omitzero"`
	Text string `json:"text"`
}

// Person is whoever did something.
type Person struct {
	Name string `json:"name,omitempty"`
	// Via is a chat's name, or one of core's Via constants.
	Via string `json:"via,omitempty"`
}

func personOf(actor core.Actor) Person { return Person{actor.Name, actor.Via} }

// Text gives the name, and the chat or front end that the person used.
func (p Person) Text(printer locales.Printer) string {
	name := literal.Line(p.Name, 40)
	if p.Via == "" {
		return name
	}
	via := printer.Say(core.Say("card.via_" + p.Via))
	if name == "" || name == p.Via {
		return via
	}
	return name + " (" + via + ")"
}

func listJournal(tx *opTx, listing JournalListing) ([]Event, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	events := tx.Journal().Newest()
	if listing.Before != 0 {
		events = tx.Journal().Before(core.EventID(listing.Before))
	}
	events = where(events, func(event core.Event) bool {
		return (job == "" || core.SameName(event.Job, job)) && (event.By.IsOwner() || !listing.ByOwners)
	})
	return page(listing.Listing, events, func(event core.Event) Event {
		what, detail := tx.describe(event)
		if detail != "" {
			what = core.Say("journal.with_detail").WithPhrase("What", what).
				With("Detail", literal.Line(detail, detailLength))
		}
		return Event{
			ID: event.ID, At: event.At, Kind: event.Kind, Job: event.Job, Run: event.Run, Request: event.Request,
			Change: event.Change, By: personOf(event.By), Text: tx.printer.Say(what),
		}
	}), nil
}

// describe puts an event into words. Its run or its request may have expired, and then it says less.
func (tx *opTx) describe(event core.Event) (what core.Phrase, detail string) {
	run, _ := tx.Runs().Get(event.Run)
	request, _ := tx.Requests().Get(event.Request)
	switch event.Kind {
	case core.RunStarted:
		return core.Say("journal.started"), ""
	case core.RunEnded:
		if run.ID == 0 {
			return core.Say("journal.ended"), ""
		}
		return core.Say("journal.ended_as").With("Status", tx.printer.Status(run.Status)), tx.printer.Say(run.Reason)
	case core.FollowUpSet:
		return core.Say("journal.follow_up"), run.Params.Prompt
	case core.RequestOpened:
		return core.Say("journal.request").With("ID", string(event.Request)), request.Action.Text()
	case core.RequestSettled:
		outcome := cmp.Or(string(request.Outcome), "unknown")
		return core.Say("journal.request_"+outcome).With("ID", string(event.Request)), request.Action.Text()
	case core.RequestJudged:
		judgement := cmp.Or(request.Judgement, &core.Judgement{})
		return core.Say("judge.journal").With("ID", string(event.Request)).
			WithPhrase("Statement", judgement.Statement()), judgement.Reason
	case core.ActionDenied:
		return core.Say("journal.denied"), tx.printer.Say(event.Text)
	case core.SandboxCrossed:
		return event.Crossing.Label(), event.Crossing.Text
	case core.ChangeSettled:
		return core.Say("changes.journal_settled").With("Change", event.Change.String()), ""
	case core.NoticeHeld:
		return core.Say("journal.held"), tx.printer.Say(event.Text)
	case core.NoticeSetAside:
		return core.Say("journal.set_aside"), tx.printer.Say(event.Text)
	}
	return event.Text, event.Detail
}
