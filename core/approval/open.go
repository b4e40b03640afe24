// Package approval takes a request from its opening to its outcome: up through the run's parents,
// then to the owner, all within one deadline.
package approval

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// ParentTimeout is how long one parent has a request before it is passed over.
const ParentTimeout = 2 * time.Minute

// Open stores a run's request and hands it to the first who may answer. The ancestors are the
// run's, nearest first.
func Open(tx *txn.Tx, run core.Run, ancestors []core.Run, call core.RequestCall) core.Request {
	request := core.Request{
		ID: core.NewRequestID(), Run: run.ID, Call: call.Call, Job: run.Job, Opened: tx.Now,
		Action: call.Action, Serious: call.Serious, Why: call.Why, Outside: call.Outside, Direct: call.Direct,
	}
	if !run.Attended {
		request.Deadline = tx.Now
		if job, err := definition.Of(tx, run); err == nil {
			request.Deadline = tx.Now.Add(job.ApprovalTimeout)
		}
	}
	if !call.Serious {
		request.Grant, request.Rules, request.ForJudge = call.Grant, call.Rules, call.ForJudge && !run.Attended
		for i, ancestor := range ancestors {
			mayAllow := i < len(call.AncestorsMay) && call.AncestorsMay[i]
			request.Parents = append(request.Parents, core.Approver{Run: ancestor.ID, MayAllow: mayAllow})
		}
	}
	tx.Log(core.Event{Kind: core.RequestOpened, Job: run.Job, Run: run.ID, Request: request.ID})
	if run.Status != core.RunWaiting && request.BlocksRun() {
		run.Status, run.Waits = core.RunWaiting, append(run.Waits, core.Period{From: tx.Now})
		tx.SaveRun(run)
	}
	return route(tx, request)
}

// route gives a request to the first of its remaining parents, or else to the owner. It expires the request instead
// if it is overdue, or if nobody can see it in time and the run has already had one such wait. One that would expire
// unseen goes to the judge first, if that may allow it.
func route(tx *txn.Tx, request core.Request) core.Request {
	run, _ := tx.Runs().Get(request.Run)
	request.ParentUntil = time.Time{}
	switch {
	case request.ForJudge && request.Judgement == nil && wouldExpireUnseen(tx, run, request):
		request.Parents, request.Judgement = nil, &core.Judgement{Until: tx.Now.Add(JudgeTimeout)}
	case request.IsOverdue(tx.Now):
		return expire(tx, request)
	case len(request.Parents) > 0:
		request.ParentUntil = tx.Now.Add(ParentTimeout)
	case wouldExpireHeld(tx, run, request) && hasExpiredHeld(tx, run):
		return expire(tx, request)
	default:
		card := core.Notice{Kind: core.RequestNotice, Request: request.ID}
		if request.Serious {
			card.Urgency = core.Urgent
		}
		tx.PostAbout(run, card)
	}
	tx.Requests().Put(request)
	return request
}

// isHeldAt reports whether quiet hours hold a request's card at an instant.
func isHeldAt(tx *txn.Tx, run core.Run, request core.Request, at time.Time) bool {
	return !request.Serious && !run.Attended && run.Origin.IsZero() && tx.Preferences.IsQuiet(at)
}

// wouldExpireHeld reports whether quiet hours will hold a request's card until after its deadline.
func wouldExpireHeld(tx *txn.Tx, run core.Run, request core.Request) bool {
	return isHeldAt(tx, run, request, tx.Now) && !request.Deadline.After(tx.Preferences.QuietUntil(tx.Now))
}

// hasExpiredHeld reports whether a run has already waited in vain for a card that quiet hours held.
func hasExpiredHeld(tx *txn.Tx, run core.Run) bool {
	for earlier := range tx.Requests().In(core.RequestsOfRun(run.ID)) {
		if earlier.Held && earlier.BlocksRun() {
			return true
		}
	}
	return false
}
