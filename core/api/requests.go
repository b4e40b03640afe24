package api

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/approval"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/locales"
)

var (
	// ListPending lists the open requests, oldest first, those that quiet hours hold included.
	ListPending = query("pending", OwnerAndAssistant, listPending)
	// GetRequest finds a request by its id, open or not.
	GetRequest = query("request", OwnerOnly, getRequest)
	// AnswerRequest settles a request, unless it has more questions. The agent is released before it
	// returns, and before any chat is told. With ErrSettled, the record is the request as it already stood.
	AnswerRequest = change("answer", OwnerOnly, answerRequest)
	// AllowAndContinue resumes the run of an expired request with that one action allowed. A serious
	// action is asked about again.
	AllowAndContinue = change("allow-and-continue", OwnerOnly, allowAndContinue)

	requestOps = []Operation{ListPending, GetRequest, AnswerRequest, AllowAndContinue}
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
	// Judged says that it was put to the job's judge, so GrantJudged applies.
	Judged bool `json:"judged,omitempty"`
}

// IsOpen reports whether an answer would still count.
func (r Request) IsOpen() bool { return r.Outcome == "" }

// OutcomeText says how the request was settled, by whom and when. The function when gives an instant in
// the front end's own form.
func (r Request) OutcomeText(printer locales.Printer, when func(time.Time) string) core.Phrase {
	if r.GrantedLate {
		return core.Say("network.card_granted_late").With("Who", r.By.Text(printer)).With("When", when(r.Settled))
	}
	if r.NeededBy != "" {
		return core.Say("card.outcome_displaced").With("Job", r.NeededBy).With("When", when(r.Settled))
	}
	outcome := string(r.Outcome)
	if r.Held {
		outcome = "held"
	}
	return core.Say("card.outcome_"+outcome).With("Who", r.By.Text(printer)).With("When", when(r.Settled))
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
	return tx.requestRecord(request), err
}

func answerRequest(tx *opTx, input Answer) (Request, error) {
	request, err := tx.findRequest(input.ID)
	if err == nil {
		request, err = approval.Answer(tx.Tx, tx.by, request, input.Answer)
	}
	return tx.requestRecord(request), err
}

func allowAndContinue(tx *opTx, typed string) (Started, error) {
	request, err := tx.findRequest(typed)
	if err != nil {
		return Started{}, err
	}
	run, err := squad.AllowAndContinue(tx.Tx, tx.by, request)
	if err != nil {
		return Started{}, err
	}
	tx.RefreshReport()
	tx.Outbox.Refresh(tx.records(), core.RequestSubject(request.ID))
	return tx.started(run, core.Say("acted.allowed_late").With("Job", run.Job), request.Action.Text()), nil
}
