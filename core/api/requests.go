package api

import (
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/suggestion"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ListPending lists the open requests, oldest first, those that quiet hours hold included.
	ListPending = query("pending", OwnerAndAssistant, listPending)
	// GetRequest finds a request by its id, open or not.
	GetRequest = query("request", OwnerOnly, getRequest)
	// AnswerRequest settles a request, unless it has more questions. The agent is released before it
	// returns, and before any chat is told. With ErrSettled, the record is the request as it already stood.
	// An expired request still takes "always", and answers to its questions, the last of which resumes its run.
	AnswerRequest = change("answer", OwnerOnly, answerRequest)
	// AllowAndContinue resumes a run with the actions of its expired requests allowed once. It takes their ids, with
	// spaces between them. A serious action is asked about again.
	AllowAndContinue = change("allow-and-continue", OwnerOnly, allowAndContinue)
	// AllowReported is AllowAndContinue for the requests that a line of a report gathers.
	AllowReported = change("allow-reported", OwnerOnly, allowReported)

	requestOps = []Operation{ListPending, GetRequest, AnswerRequest, AllowAndContinue, AllowReported}
)

// ErrSettled means that a request already had its outcome, and the answer changed nothing.
var ErrSettled = approval.ErrSettled

// Request is an action that waits, or waited, for an answer.
type Request struct {
	ID      core.RequestID `json:"id"`
	Job     string         `json:"job"`
	Run     core.RunID     `json:"run,string"`
	Tool    string         `json:"tool"`
	Action  string         `json:"action"`
	Serious bool           `json:"serious"`
	Dir     string         `json:"dir,omitempty"`
	Diff    string         `json:"diff,omitempty"`
	// WantedBy is the command that wants a connection, if that is known.
	WantedBy  string          `json:"wanted_by,omitempty"`
	Questions []core.Question `json:"questions,omitempty"`
	// Choices are the answers so far to Questions.
	Choices []string `json:"choices,omitempty"`
	Reason  string   `json:"reason"`
	// Outside says that it runs outside the sandbox, with the owner's rights.
	Outside bool `json:"outside,omitempty"`
	// Always says that it can be allowed for good.
	Always   bool      `json:"always"`
	Opened   time.Time `json:"opened"`
	Deadline time.Time `json:"deadline,omitzero"`

	// The rest is set once it is settled.
	Outcome core.Outcome `json:"outcome,omitempty"`
	Settled time.Time    `json:"settled,omitzero"`
	By      Person       `json:"by,omitzero"`
	// Held says that it expired unseen in quiet hours.
	Held bool `json:"held,omitempty"`
	// NeededBy names the job that needed the place of its attended squad, if that is why it expired.
	NeededBy string `json:"needed_by,omitempty"`
	// CanContinue says that AllowAndContinue applies.
	CanContinue bool `json:"can_continue,omitempty"`
	// GrantedLate says that it expired, and By has since allowed it for good.
	GrantedLate bool `json:"granted_late,omitempty"`
	// CanGrant says that it expired, and that GrantAction would keep it from being asked again. Suggestion is a rule
	// that covers other refusals too. Only GetRequest sets them.
	CanGrant   bool                   `json:"can_grant,omitempty"`
	Suggestion *suggestion.Suggestion `json:"suggestion,omitempty"`
	// CanAnswer says that it expired, and has a question that can still be answered. AnsweredLate is when By answered
	// the last. The answers went to the run ContinuedBy, or else to the job's next brief, for the reason NotResumed.
	CanAnswer    bool       `json:"can_answer,omitempty"`
	AnsweredLate time.Time  `json:"answered_late,omitzero"`
	ContinuedBy  core.RunID `json:"continued_by,string,omitempty"`
	NotResumed   string     `json:"not_resumed,omitempty"`
	// Judged says that it was put to the job's judge, so GrantAction applies.
	Judged bool `json:"judged,omitempty"`
}

// ReportLine names a line of a report, as the target and the detail of its button do.
type ReportLine struct {
	Report   string `json:"report"`
	Position string `json:"position"`
}

// IsOpen reports whether an answer would still count.
func (r Request) IsOpen() bool { return r.Outcome == "" }

// TakesAnswer reports whether one of its questions can be answered now.
func (r Request) TakesAnswer() bool {
	return r.CanAnswer || r.IsOpen() && len(r.Choices) < len(r.Questions)
}

// OutcomeText says how the request was settled, by whom and when. The function when gives an instant in
// the front end's own form.
func (r Request) OutcomeText(printer locales.Printer, when func(time.Time) string) core.Phrase {
	who := r.By.Text(printer)
	switch {
	case r.GrantedLate && r.Tool == core.ToolNetwork:
		return core.Say("network.card_granted_late").With("Who", who).With("When", when(r.Settled))
	case r.GrantedLate:
		return core.Say("refusals.granted_late").With("Who", who).With("When", when(r.Settled))
	case !r.AnsweredLate.IsZero() && r.ContinuedBy != 0:
		return core.Say("refusals.answer_resumes").With("Who", who).With("Run", r.ContinuedBy.String())
	case !r.AnsweredLate.IsZero():
		return core.Say("refusals.answer_kept").With("Who", who).With("Job", r.Job).With("Why", r.NotResumed)
	case r.NeededBy != "":
		return core.Say("card.outcome_displaced").With("Job", r.NeededBy).With("When", when(r.Settled))
	}
	outcome := string(r.Outcome)
	if r.Held {
		outcome = "held"
	}
	return core.Say("card.outcome_"+outcome).With("Who", who).With("When", when(r.Settled))
}

// Answer is an answer to the request whose id was typed.
type Answer struct {
	ID     string      `json:"id"`
	Answer core.Answer `json:"reply"`
}

// RequestRecord is the record of a stored request.
func RequestRecord(printer locales.Printer, request core.Request) Request {
	action := request.Action
	var wantedBy string
	if action.Connection != nil {
		wantedBy = action.Connection.WantedBy
	}
	return Request{
		ID: request.ID, Job: request.Job, Run: request.Run, Serious: request.Serious, Outside: request.Outside,
		Tool: action.Tool, Action: action.Text(), Dir: action.Dir, Diff: action.Diff, WantedBy: wantedBy,
		Questions: action.Questions, Choices: request.Choices,
		Reason: printer.Say(request.Why), Always: request.Grant != nil,
		Opened: request.Opened, Deadline: request.Deadline,
		Outcome: request.Outcome, Settled: request.Settled, By: personOf(request.By),
		Held: request.Held, NeededBy: request.NeededBy, CanContinue: request.CanContinue(),
		GrantedLate: request.GrantedLate, Judged: request.WasJudged(),
		CanAnswer: request.CanAnswerLate(), AnsweredLate: request.AnsweredLate, ContinuedBy: request.ContinuedBy,
		NotResumed: printer.Say(request.NotResumed),
	}
}

func (tx *opTx) requestRecord(request core.Request) Request {
	return RequestRecord(tx.printer, request)
}

func listPending(tx *opTx, _ None) ([]Request, error) {
	return recordsOf(tx.RequestsByAge(core.OpenRequests), tx.requestRecord), nil
}

func getRequest(tx *opTx, typed string) (Request, error) {
	request, err := tx.findRequest(typed)
	record := tx.requestRecord(request)
	_, isDecided := tx.GrantCovering(request)
	record.CanGrant = request.CanGrantLate() && !isDecided
	if suggested, found := suggestion.For(tx.records(), request); found {
		record.Suggestion = &suggested
	}
	return record, err
}

func answerRequest(tx *opTx, input Answer) (Request, error) {
	request, err := tx.findRequest(input.ID)
	if err == nil {
		request, err = approval.Answer(tx.Tx, tx.by, request, input.Answer)
	}
	if err == nil && !request.AnsweredLate.IsZero() {
		request, err = squad.PassOnAnswers(tx.Tx, tx.by, request)
		tx.RefreshReport()
		tx.LogAction(tx.by, core.Event{
			Job: request.Job, Run: request.ContinuedBy,
			Text:   core.Say("refusals.acted_answered").With("Job", request.Job),
			Detail: literal.Line(tx.Config.Mask(strings.Join(request.Choices, "; ")), detailLength),
		})
	}
	return tx.requestRecord(request), err
}

func allowAndContinue(tx *opTx, typed string) (Started, error) {
	ids := core.Unique(strings.Fields(strings.ToLower(typed)))
	switch {
	case len(ids) == 0:
		return Started{}, core.Say("error.no_request").With("ID", "")
	case len(ids) > core.MaxAllowedLate:
		return Started{}, core.Say("refusals.too_many").Counting(core.MaxAllowedLate)
	}
	var requests []core.Request
	var actions []string
	for _, id := range ids {
		request, err := tx.findRequest(id)
		if err != nil {
			return Started{}, err
		}
		requests, actions = append(requests, request), append(actions, request.Action.Text())
	}
	run, err := squad.AllowAndContinue(tx.Tx, tx.by, requests)
	if err != nil {
		return Started{}, err
	}
	tx.RefreshReport()
	var started Started
	for _, action := range actions {
		started = tx.started(run, core.Say("acted.allowed_late").With("Job", run.Job), action)
	}
	return started, nil
}

func allowReported(tx *opTx, line ReportLine) (Started, error) {
	report, err := tx.findReport(line.Report)
	if err != nil {
		return Started{}, err
	}
	ids := tx.allowedTogether(report, line.Position)
	if ids == "" {
		return Started{}, core.Say("error.cannot_continue")
	}
	return allowAndContinue(tx, ids)
}

// allowedTogether gives the ids of the requests that a line of a report gathers, as AllowAndContinue takes them.
func (tx *opTx) allowedTogether(report core.Report, position string) string {
	ids := digest.AllowedTogether(tx.records(), report, position)
	return strings.Join(recordsOf(ids, func(id core.RequestID) string { return string(id) }), " ")
}
