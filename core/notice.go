package core

import (
	"strconv"
	"time"
)

// NoticeKind says what a notice is about. A notifier's send list names these.
type NoticeKind string

// The kinds of notice, and the field of Notice that each is rendered from.
const (
	// RequestNotice is the card of Request.
	RequestNotice NoticeKind = "request"
	// ResultNotice says how Run ended, and shows its Change. With no Run it is the card of Change.
	ResultNotice NoticeKind = "result"
	// ProgressNotice is the live message of the attended or watched squad that Run begins.
	ProgressNotice NoticeKind = "progress"
	// ReportNotice is Report.
	ReportNotice NoticeKind = "report"
	// AlertNotice is Text, which comes from Veglia itself, with Presses as its buttons. With Edit set it is
	// that edit's card, and so is a ReplyNotice.
	AlertNotice NoticeKind = "alert"
	// MessageNotice is Markdown and Attachment, from the agent or mailbox named in From.
	MessageNotice NoticeKind = "message"
	// ReplyNotice is Message: the answer to an owner's command, sent only to To. With Request, Tell or Report
	// set it shows that instead or as well, and is edited when that changes.
	ReplyNotice NoticeKind = "reply"
)

// Urgency says what happens to a notice during quiet hours.
type Urgency string

// The urgencies.
const (
	// Ordinary notices are held until quiet hours end.
	Ordinary Urgency = ""
	// Urgent notices are sent at once, without sound in quiet hours.
	Urgent Urgency = "urgent"
	// Awaited notices are sent at once, as at any other time.
	Awaited Urgency = "awaited"
)

// Notice is something for the owner. It refers to records and is rendered when it is sent, so it shows their
// state at that moment.
type Notice struct {
	Kind    NoticeKind `json:"kind"`
	Urgency Urgency    `json:"urgency,omitempty"`
	At      time.Time  `json:"at"`
	Job     string     `json:"job,omitempty"`
	// To replaces the job's or the usual address in To's own chat service. Other services get the notice as
	// usual, except replies and progress, which go only to To.
	To Address `json:"to,omitzero"`

	Request  RequestID `json:"request,omitempty"`
	Run      RunID     `json:"run,omitempty"`
	Change   ChangeID  `json:"change,omitempty"`
	Report   ReportID  `json:"report,omitempty"`
	Tell     TellID    `json:"tell,omitempty"`
	Edit     EditID    `json:"edit,omitempty"`
	Text     Phrase    `json:"text,omitzero"`
	Presses  []Press   `json:"presses,omitempty"`
	From     string    `json:"from,omitempty"`
	Markdown string    `json:"markdown,omitempty"`
	// Attachment is the path of a file in the data folder. Its base name is shown.
	Attachment string   `json:"attachment,omitempty"`
	Message    *Message `json:"message,omitempty"`
	// Task is the ticket on which a reply to the notice's message is a comment.
	Task TaskID `json:"task,omitempty"`
	// OfSquad says that Run stands for its squad, so that a reply is for whichever run then leads that.
	OfSquad bool `json:"of_squad,omitempty"`
}

// Subject names a thing whose messages are edited when it changes.
type Subject string

// RequestSubject is the subject of a request's cards.
func RequestSubject(id RequestID) Subject { return Subject("request/" + id) }

// ProgressSubject is the subject of a squad's live message.
func ProgressSubject(squad RunID) Subject { return Subject("progress/" + squad.String()) }

// TellSubject is the subject of the message that says whether a tell has been heard.
func TellSubject(id TellID) Subject { return Subject("tell/" + id.String()) }

// ChangeSubject is the subject of the messages that show a change with its buttons.
func ChangeSubject(id ChangeID) Subject { return Subject("change/" + id.String()) }

// ReportSubject is the subject of a report, which loses its buttons as the things that they act on are settled.
func ReportSubject(id ReportID) Subject {
	return Subject("report/" + strconv.FormatUint(uint64(id), 10))
}

// Subject is the thing whose changes the notice's messages follow. It is empty when they are never edited.
func (n Notice) Subject() Subject {
	switch {
	case n.Request != "":
		return RequestSubject(n.Request)
	case n.Kind == ProgressNotice:
		return ProgressSubject(n.Run)
	case n.Tell != 0:
		return TellSubject(n.Tell)
	case n.Change != 0:
		return ChangeSubject(n.Change)
	case n.Edit != 0:
		return EditSubject(n.Edit)
	case n.Report != 0:
		return ReportSubject(n.Report)
	}
	return ""
}

// IsDirect reports whether the notice is part of a conversation, and so goes to To alone.
func (n Notice) IsDirect() bool { return n.Kind == ReplyNotice || n.Kind == ProgressNotice }

// CanBeHeld reports whether quiet hours keep the notice back.
func (n Notice) CanBeHeld() bool {
	return n.Urgency == Ordinary && !n.IsDirect() && n.Kind != ReportNotice
}

// Outbox stores notices until they are delivered. Each method works inside the caller's transaction, and nothing is
// sent before that commits.
type Outbox interface {
	// Post stores a notice for every chat and notifier that should get it.
	Post(tx *Tx, notice Notice)
	// PostUnstored is for a notice that the store would not take or must not have, such as a login link. It keeps the
	// notice in memory, and sends it to the same places as Post would, even while the store cannot be read. Such a
	// notice is lost if the daemon ends first, and its message is never edited. It needs no transaction, and never
	// blocks.
	PostUnstored(notice Notice)
	// Refresh has every sent message about a subject edited to show its current state.
	Refresh(tx *Tx, subject Subject)
	// WasShown reports whether a chat has confirmed a message about a subject.
	WasShown(tx *Tx, subject Subject) bool
	// Backlog sums up what is not yet delivered.
	Backlog(tx *Tx) Backlog
	// Wake has the waiting notices looked at again, after quiet hours, the owners or the config changed. It
	// never blocks, so it suits Tx.OnCommit.
	Wake()
}

// Backlog counts undelivered notices.
type Backlog struct {
	// Waiting counts those that are due and not yet confirmed. Oldest is when the first of them was posted.
	Waiting int       `json:"waiting"`
	Oldest  time.Time `json:"oldest,omitzero"`
	// Held counts those that wait for quiet hours to end, and SetAside those that a service rejected for good.
	Held     int `json:"held"`
	SetAside int `json:"set_aside"`
}

// Renderer turns notices into messages, in the owner's language, from the state that tx shows.
type Renderer interface {
	// Render returns false when the notice's subject is gone and there is nothing to say.
	Render(tx *Tx, notice Notice) (Message, bool)
	// RenderEdit is Render for editing a message that was already sent. An edit cannot change a message's
	// files, so it need not make them.
	RenderEdit(tx *Tx, notice Notice) (Message, bool)
	// RenderHeld joins notices that quiet hours held into one message. None is an open request.
	RenderHeld(tx *Tx, notices []Notice) Message
	// Describe gives a notice in a few words, for the report.
	Describe(tx *Tx, notice Notice) Phrase
}
