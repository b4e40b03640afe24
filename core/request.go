package core

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// RequestID is random, so that a button can be neither guessed nor mistaken for another's.
type RequestID string

// NewRequestID has 50 random bits.
func NewRequestID() RequestID { return RequestID(strings.ToLower(rand.Text()[:10])) }

// ParseRequestID reads an id as people type it.
func ParseRequestID(text string) RequestID {
	return RequestID(strings.ToLower(strings.TrimSpace(text)))
}

// MaxAllowedLate bounds the expired requests that one resumption is allowed.
const MaxAllowedLate = 20

// RequestIDs is a list of ids. It also decodes from a single one, which is what earlier releases stored.
type RequestIDs []RequestID

// UnmarshalJSON implements json.Unmarshaler.
func (ids *RequestIDs) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]RequestID)(ids))
	}
	*ids = make(RequestIDs, 1)
	return json.Unmarshal(data, &(*ids)[0])
}

// Outcome is how a request was settled. It is empty while the request is open.
type Outcome string

// The outcomes. Only the first three let the agent go ahead.
const (
	Allowed       Outcome = "allowed"
	AllowedAlways Outcome = "always"
	Answered      Outcome = "answered"
	Denied        Outcome = "denied"
	// Expired means that nobody answered: the deadline passed or would have passed before anyone saw the card, or
	// unattended work needed the place.
	Expired Outcome = "expired"
	// Withdrawn means that the agent stopped asking, or its run ended.
	Withdrawn Outcome = "withdrawn"
)

// Permits reports whether the agent may go ahead.
func (o Outcome) Permits() bool { return o == Allowed || o == AllowedAlways || o == Answered }

// Request is an action that waits, or waited, for an answer.
type Request struct {
	ID  RequestID `json:"id"`
	Run RunID     `json:"run"`
	// Call is the runner's number for it.
	Call    CallID `json:"call"`
	Job     string `json:"job"`
	Action  Action `json:"action"`
	Serious bool   `json:"serious,omitempty"`
	Why     Phrase `json:"why"`
	// Outside says that the action runs outside the run's sandbox, with the owner's rights.
	Outside bool `json:"outside,omitempty"`
	// Grant is what "always for this job" saves. It is nil when that button is not offered.
	Grant *GrantScope `json:"grant,omitempty"`
	// Rules are narrow allow rules, the narrowest first. The run's policy allowed the action with any one of them.
	Rules []string `json:"rules,omitempty"`
	// Direct says that the action starts in the run's own folder, and that Grant names no file behind a link. It is
	// false in a request from a release that did not check.
	Direct bool `json:"direct,omitempty"`

	Opened time.Time `json:"opened"`
	// Deadline is zero in an attended squad.
	Deadline time.Time `json:"deadline,omitzero"`
	// Parents are the ancestors that have yet to see it, nearest first. The first has it now,
	// until ParentUntil. With none left it is the owner's.
	Parents     []Approver `json:"parents,omitempty"`
	ParentUntil time.Time  `json:"parent_until,omitzero"`

	Outcome Outcome   `json:"outcome,omitempty"`
	Settled time.Time `json:"settled,omitzero"`
	By      Actor     `json:"by,omitzero"`
	// Note is the reason given with a denial.
	Note string `json:"note,omitempty"`
	// Choices are the answers so far, one for each of the action's questions, in order.
	Choices []string `json:"choices,omitempty"`
	// Performed says that the allowed action has ended, so that its outcome is known.
	Performed bool `json:"performed,omitempty"`
	// Unseen says that it expired without a card having reached any chat, and Held that quiet
	// hours were why.
	Unseen bool `json:"unseen,omitempty"`
	Held   bool `json:"held,omitempty"`
	// NeededBy names the job that needed the place of an attended squad, if that is why the request expired.
	NeededBy string `json:"needed_by,omitempty"`
	// ContinuedBy is the run that the owner's late permission or answer resumed.
	ContinuedBy RunID `json:"continued_by,omitempty"`
	// GrantedLate says that By saved its grant after it had expired.
	GrantedLate bool `json:"granted_late,omitempty"`
	// AnsweredLate is when By answered its last question, if that was after it had expired. NotResumed says why the
	// answers were then left for the job's next brief.
	AnsweredLate time.Time `json:"answered_late,omitzero"`
	NotResumed   Phrase    `json:"not_resumed,omitzero"`

	// ForJudge says that the job's judge may allow it. Judgement is nil unless it was put to the judge.
	ForJudge  bool       `json:"for_judge,omitempty"`
	Judgement *Judgement `json:"judgement,omitempty"`
}

// Approver is an ancestor run that is asked about a request before the owner is.
type Approver struct {
	Run RunID `json:"run"`
	// MayAllow says that the policy would allow the action to that run itself.
	MayAllow bool `json:"may_allow,omitempty"`
}

// IsOpen reports whether an answer would still count.
func (r Request) IsOpen() bool { return r.Outcome == "" }

// BlocksRun reports whether the run waits while the request is open. It does not wait for a connection.
func (r Request) BlocksRun() bool { return r.Action.Connection == nil }

// CanContinue reports whether "Allow and continue" applies: the action was refused only because
// nobody answered, and no run has continued it since.
func (r Request) CanContinue() bool {
	return r.Outcome == Expired && r.ContinuedBy == 0 && len(r.Action.Questions) == 0
}

// CanGrantLate reports whether "Always for this job" applies, though the request has expired.
func (r Request) CanGrantLate() bool { return r.Outcome == Expired && r.Grant != nil && !r.Serious }

// CanAnswerLate reports whether the request has expired with a question that has no answer yet.
func (r Request) CanAnswerLate() bool {
	return r.Outcome == Expired && len(r.Choices) < len(r.Action.Questions)
}

// IsOverdue reports whether its deadline has come.
func (r Request) IsOverdue(now time.Time) bool {
	return !r.Deadline.IsZero() && !now.Before(r.Deadline)
}

// Answer is one answer to a request.
type Answer struct {
	// Outcome is Allowed, AllowedAlways, Denied, or Answered for a question.
	Outcome Outcome `json:"outcome"`
	// Note is the reason for a denial, or the answer to a question.
	Note string `json:"note,omitempty"`
	// Question is the position of the question that Note answers.
	Question int `json:"question,omitempty"`
}

// OpenRequests is the index of the requests that wait for an answer.
const OpenRequests Index[Request] = "open"

// RequestsOfRun is the index of one run's requests.
func RequestsOfRun(run RunID) Index[Request] { return Index[Request]("run/" + run.String()) }

// OpenRequestsOfRun is the index of one run's open requests.
func OpenRequestsOfRun(run RunID) Index[Request] { return Index[Request]("open/" + run.String()) }

// JudgedRequestsOfRun is the index of one run's requests for which a judge's run was queued.
func JudgedRequestsOfRun(run RunID) Index[Request] { return Index[Request]("judged/" + run.String()) }

// RequestsUnderRule is the index of a job's requests that have a rule among their Rules, and that ended as Expired or
// as Denied.
func RequestsUnderRule(job, rule string, outcome Outcome) Index[Request] {
	return Index[Request](string(outcome) + "/" + FoldName(job) + "/" + rule)
}

// LateAnswersOfJob is the index of a job's questions that were answered after they had expired.
func LateAnswersOfJob(job string) Index[Request] { return Index[Request]("late/" + FoldName(job)) }

var requests = &Schema[RequestID, Request]{
	Name: "request",
	ID:   func(r Request) RequestID { return r.ID },
	Key:  TextKey[RequestID],
	Indexes: func(r Request) []Index[Request] {
		indexes := []Index[Request]{RequestsOfRun(r.Run)}
		if r.IsOpen() {
			indexes = append(indexes, OpenRequests, OpenRequestsOfRun(r.Run))
		}
		if r.Judgement != nil && r.Judgement.Run != 0 {
			indexes = append(indexes, JudgedRequestsOfRun(r.Run))
		}
		if r.Outcome == Expired || r.Outcome == Denied {
			for _, rule := range r.Rules {
				indexes = append(indexes, RequestsUnderRule(r.Job, rule, r.Outcome))
			}
		}
		if !r.AnsweredLate.IsZero() {
			indexes = append(indexes, LateAnswersOfJob(r.Job))
		}
		return indexes
	},
}

// Requests holds the requests of every stored run. Ids are random, so listings are in no useful
// order: see RequestsByAge.
func (tx *Tx) Requests() Table[RequestID, Request] { return requests.In(tx) }

// RequestsByAge lists the requests in some indexes, oldest first.
func (tx *Tx) RequestsByAge(indexes ...Index[Request]) (requests []Request) {
	for _, index := range indexes {
		requests = slices.AppendSeq(requests, tx.Requests().In(index))
	}
	slices.SortFunc(requests, func(a, b Request) int {
		return cmp.Or(a.Opened.Compare(b.Opened), cmp.Compare(a.Call, b.Call))
	})
	return requests
}
