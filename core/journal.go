package core

import "time"

// EventID orders the journal.
type EventID uint64

// EventKind says what happened, and so which fields of an Event are set.
type EventKind string

// The kinds of event.
const (
	// RunEnded has Run. It is also written for a slot that was missed or skipped.
	RunEnded   EventKind = "run_ended"
	RunStarted EventKind = "run_started"
	// FollowUpSet has the queued Run.
	FollowUpSet EventKind = "follow_up_set"
	// RequestOpened, RequestJudged and RequestSettled have Run and Request.
	RequestOpened  EventKind = "request_opened"
	RequestJudged  EventKind = "request_judged"
	RequestSettled EventKind = "request_settled"
	// ActionDenied has Run, and Text for what a rule forbade and why.
	ActionDenied EventKind = "action_denied"
	// TellWasHeard has Run, Text, and the start of the tell as Detail.
	TellWasHeard EventKind = "tell_heard"
	// SandboxCrossed has Run and Crossing.
	SandboxCrossed EventKind = "sandbox_crossed"
	// ChangeSettled has Change and its Run. It is written when a squad's work on it is over, and after each action of
	// the owner's, who is then in By.
	ChangeSettled EventKind = "change_settled"
	// NoticeHeld and NoticeSetAside have Text, which describes the notice.
	NoticeHeld     EventKind = "notice_held"
	NoticeSetAside EventKind = "notice_set_aside"
	// Trouble has Text: something is wrong that is not one run's failure. The report shows it.
	// One that lasts also has Condition.
	Trouble EventKind = "trouble"
	// TroubleEnded has Text and Condition, and says that the condition is over.
	TroubleEnded EventKind = "trouble_ended"
	// OwnerActed has By and Text, and sometimes Detail: a start, a stop, a pause, a grant and so on.
	OwnerActed EventKind = "owner_acted"
)

// Event is one entry of the journal.
type Event struct {
	ID      EventID   `json:"id"`
	At      time.Time `json:"at"`
	Kind    EventKind `json:"kind"`
	Job     string    `json:"job,omitempty"`
	Run     RunID     `json:"run,omitempty"`
	Request RequestID `json:"request,omitempty"`
	Change  ChangeID  `json:"change,omitempty"`
	By      Actor     `json:"by,omitzero"`
	Text    Phrase    `json:"text,omitzero"`
	// Detail is what an owner's action was about, such as a rule or a task's title.
	Detail string `json:"detail,omitempty"`
	// Condition names the lasting trouble that the event is about.
	Condition string    `json:"condition,omitempty"`
	Crossing  *Crossing `json:"crossing,omitempty"`
}

var journal = &Schema[EventID, Event]{
	Name: "journal",
	ID:   func(e Event) EventID { return e.ID },
	Key:  NumberKey[EventID],
}

// Journal holds every event, in order.
func (tx *Tx) Journal() Table[EventID, Event] { return journal.In(tx) }

// Record appends an event to the journal.
func (tx *Tx) Record(event Event) {
	event.ID = NextNumber[EventID](tx, journal.Name)
	tx.Journal().Put(event)
}
