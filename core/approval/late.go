package approval

import (
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// What the owner says about an expired request leaves it expired, since what it asked for was not done.

// GrantAction has the action of a request that expired, or was put to the judge, always allowed for its job. With
// forbids it is never allowed.
func GrantAction(tx *txn.Tx, by core.Actor, request core.Request, forbids bool) (core.Grant, error) {
	switch {
	case request.Outcome != core.Expired && !request.WasJudged():
		return core.Grant{}, core.Say("refusals.not_expired").With("ID", string(request.ID))
	case request.Grant == nil || request.Serious:
		return core.Grant{}, core.Say("error.no_always")
	case forbids:
		request.GrantedLate = false
		save(tx, request)
		return Forbid(tx, by, request.Job, *request.Grant), nil
	case !request.CanGrantLate():
		return Grant(tx, by, request.Job, *request.Grant), nil
	}
	_, grant := grantLate(tx, by, request)
	return grant, nil
}

// GrantRule grants one of an expired request's Rules, counting from 1. Those never change, so a number always means
// the rule that was shown with it.
func GrantRule(tx *txn.Tx, by core.Actor, request core.Request, number int) (core.Grant, error) {
	if !request.CanGrantLate() || number < 1 || number > len(request.Rules) {
		return core.Grant{}, core.Say("refusals.no_such_rule").With("ID", string(request.ID))
	}
	return Grant(tx, by, request.Job, core.GrantScope{Rule: request.Rules[number-1]}), nil
}

func grantLate(tx *txn.Tx, by core.Actor, request core.Request) (core.Request, core.Grant) {
	request.GrantedLate, request.By = true, by
	save(tx, request)
	return request, Grant(tx, by, request.Job, *request.Grant)
}

// answerLate sets AnsweredLate with the last answer. Its caller must then pass the answers on.
func answerLate(tx *txn.Tx, by core.Actor, request core.Request, answer core.Answer) (core.Request, error) {
	if answer.Question != len(request.Choices) {
		next := strconv.Itoa(len(request.Choices) + 1)
		return request, core.Say("refusals.other_question").With("Number", next)
	}
	if err := checkAnswer(request, answer); err != nil {
		return request, err
	}
	if request.Choices = append(request.Choices, answer.Note); !request.CanAnswerLate() {
		request.AnsweredLate, request.By = tx.Now, by
	}
	save(tx, request)
	return request, nil
}

// save stores a request, and has its cards edited.
func save(tx *txn.Tx, request core.Request) {
	tx.Requests().Put(request)
	tx.Outbox.Refresh(tx.Tx, core.RequestSubject(request.ID))
}
