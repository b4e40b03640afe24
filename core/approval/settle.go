package approval

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// ErrSettled means that an answer came too late, or second, and changed nothing.
var ErrSettled = core.Say("error.request_settled")

// Answer applies an owner's answer. The first answer wins: with ErrSettled it returns the request
// as it already stood. A request with several questions stays open until each has its answer. One that has expired
// still takes "always", and answers to its questions.
func Answer(tx *txn.Tx, by core.Actor, request core.Request, answer core.Answer) (core.Request, error) {
	switch {
	case answer.Outcome == core.AllowedAlways && request.CanGrantLate():
		request, _ = grantLate(tx, by, request)
		return request, nil
	case answer.Outcome == core.Answered && request.CanAnswerLate():
		return answerLate(tx, by, request, answer)
	}
	request, err := checkOpen(tx, request)
	if err != nil {
		return request, err
	}
	if err := checkAnswer(request, answer); err != nil {
		return request, err
	}
	switch answer.Outcome {
	case core.Answered:
		request.Choices = append(request.Choices, answer.Note)
		if len(request.Choices) < len(request.Action.Questions) {
			save(tx, request)
			return request, nil
		}
	case core.AllowedAlways:
		Grant(tx, by, request.Job, *request.Grant)
	case core.Denied:
		request.Note = answer.Note
	}
	request.By = by
	return settle(tx, request, answer.Outcome), nil
}

func findOpen(tx *txn.Tx, id core.RequestID) (core.Request, error) {
	request, found := tx.Requests().Get(id)
	if !found {
		return request, core.Say("error.no_request").With("ID", string(id))
	}
	return checkOpen(tx, request)
}

// checkOpen refuses a request that is settled. So it does with one whose run has ended or is being stopped, since that
// only waits for CloseAll to reach it.
func checkOpen(tx *txn.Tx, request core.Request) (core.Request, error) {
	if !request.IsOpen() {
		return request, ErrSettled
	}
	if run, found := tx.Runs().Get(request.Run); found && (run.Status.HasEnded() || !run.Stopping.IsZero()) {
		request.Outcome, request.Settled = core.Withdrawn, tx.Now
		return request, ErrSettled
	}
	return request, nil
}

func checkAnswer(request core.Request, answer core.Answer) error {
	isQuestion := len(request.Action.Questions) > 0
	switch {
	case answer.Outcome == core.Denied:
	case isQuestion && (answer.Outcome != core.Answered || answer.Note == ""):
		return core.Say("error.needs_answer")
	case isQuestion && answer.Question != len(request.Choices):
		return ErrSettled
	case isQuestion, answer.Outcome == core.Allowed:
	case answer.Outcome != core.AllowedAlways:
		return core.Say("error.needs_verdict")
	case request.Grant == nil:
		return core.Say("error.no_always")
	}
	return nil
}

// AnswerAsParent applies the answer of the parent that has a request now.
func AnswerAsParent(tx *txn.Tx, parent core.Run, call core.AnswerChildCall) (core.Request, error) {
	request, err := findOpen(tx, call.Request)
	switch {
	case err != nil:
		return request, err
	case len(request.Parents) == 0 || request.Parents[0].Run != parent.ID:
		return request, core.Say("error.not_with_parent")
	case call.Outcome == "":
		request.Parents = request.Parents[1:]
		return route(tx, request), nil
	case call.Outcome != core.Denied && (call.Outcome != core.Allowed || !request.Parents[0].MayAllow):
		return request, core.Say("error.beyond_parent")
	}
	request.By, request.Note = core.Actor{Name: parent.Job, Via: core.ViaParent, Run: parent.ID}, call.Note
	return settle(tx, request, call.Outcome), nil
}

// NextDeadline is when a request next needs Advance, or zero for never.
func NextDeadline(request core.Request) time.Time {
	if request.IsWithJudge() {
		return request.Judgement.Until
	}
	return core.Earliest(request.Deadline, request.ParentUntil)
}

// Advance refuses a request that is past its deadline, or passes over a parent or a judge that did not answer
// in time.
func Advance(tx *txn.Tx, request core.Request) core.Request {
	if request.IsWithJudge() {
		late := *request.Judgement
		late.Failure = core.Say("judge.too_slow").WithDuration("Wait", JudgeTimeout)
		return Judged(tx, request, late)
	}
	if !request.IsOverdue(tx.Now) {
		request.Parents = request.Parents[1:]
	}
	return route(tx, request)
}

// Withdraw closes one open request of a run.
func Withdraw(tx *txn.Tx, run core.RunID, call core.CallID) {
	for request := range tx.Requests().In(core.OpenRequestsOfRun(run)) {
		if request.Call == call {
			settle(tx, request, core.Withdrawn)
		}
	}
}

// CloseAll withdraws a run's open requests until the transaction is full, and reports whether it reached the last.
// If neededBy names a job that needs the run's place, they expire instead. So does one that the run went on without,
// unless the run was stopped: what it asked for was left undone for lack of an answer.
func CloseAll(tx *txn.Tx, run core.RunID, neededBy string) bool {
	stored, _ := tx.Runs().Get(run)
	for request := range tx.Requests().In(core.OpenRequestsOfRun(run)) {
		switch {
		case tx.IsFull():
			return false
		case neededBy != "" || !request.BlocksRun() && stored.Stopping.IsZero():
			request.NeededBy = neededBy
			expire(tx, request)
		default:
			settle(tx, request, core.Withdrawn)
		}
	}
	return true
}

// MarkPerformed notes that an allowed action has ended.
func MarkPerformed(tx *txn.Tx, run core.RunID, call core.CallID) {
	for request := range tx.Requests().In(core.RequestsOfRun(run)) {
		if request.Call == call {
			request.Performed = true
			tx.Requests().Put(request)
		}
	}
}

func expire(tx *txn.Tx, request core.Request) core.Request {
	run, _ := tx.Runs().Get(request.Run)
	request.Unseen = !tx.Outbox.WasShown(tx.Tx, core.RequestSubject(request.ID))
	// Quiet hours count as the cause only if the request had time to wait and they held its card to the last
	// instant.
	lastChance := core.Earliest(tx.Now, request.Deadline.Add(-1))
	request.Held = request.Unseen && request.Deadline.After(request.Opened) && isHeldAt(tx, run, request, lastChance)
	return settle(tx, request, core.Expired)
}

// settle records an outcome, releases the agent and then has the cards edited.
func settle(tx *txn.Tx, request core.Request, outcome core.Outcome) core.Request {
	run, _ := tx.Runs().Get(request.Run)
	if !run.Status.HasEnded() {
		tx.Order(run, core.Order{RequestResult: &core.RequestResult{
			Call: request.Call, Outcome: outcome, Note: request.Note, Choices: request.Choices,
			ByParent:   request.By.Via == core.ViaParent,
			ByJudge:    request.By.Via == core.ViaJudge,
			Unattended: outcome == core.Expired && tx.Now.Before(request.Deadline),
		}})
	}
	request.Outcome, request.Settled = outcome, tx.Now
	request.Parents, request.ParentUntil = nil, time.Time{}
	tx.Requests().Put(request)
	tx.Log(core.Event{Kind: core.RequestSettled, Job: run.Job, Run: run.ID, Request: request.ID, By: request.By})
	tx.Outbox.Refresh(tx.Tx, core.RequestSubject(request.ID))

	if run.Status == core.RunWaiting && !isBlocked(tx, run.ID) {
		run.Status = core.RunRunning
		run.Waits[len(run.Waits)-1].To = tx.Now
		tx.SaveRun(run)
	}
	return request
}

func isBlocked(tx *txn.Tx, run core.RunID) bool {
	for request := range tx.Requests().In(core.OpenRequestsOfRun(run)) {
		if request.BlocksRun() {
			return true
		}
	}
	return false
}
