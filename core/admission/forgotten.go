package admission

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// ForgottenAfter is how long an attended squad may wait for the owner while unattended work needs its place. An owner
// who is there has that long to answer.
const ForgottenAfter = 2 * time.Minute

// findForgotten notes which attended squads have waited for the owner for ForgottenAfter, and when the next will have.
func (c *controller) findForgotten(live []core.Run) {
	for _, run := range live {
		if !run.Attended || run.Status != core.RunWaiting || !run.Stopping.IsZero() {
			continue
		}
		switch since := unansweredSince(c.Tx, run.Squad); {
		case since.IsZero():
		case c.Now.Before(since.Add(ForgottenAfter)):
			c.nextForgotten = core.Earliest(c.nextForgotten, since.Add(ForgottenAfter))
		default:
			c.forgotten[run.Squad] = true
		}
	}
}

// unansweredSince is when a squad began to wait for the owner, or zero if no request of it is with the owner. A
// request that was withdrawn since the last answer counts, so that asking anew gains no time.
func unansweredSince(tx *txn.Tx, squad core.RunID) (since time.Time) {
	var requests []core.Request
	for run := range tx.Runs().In(core.RunsOfSquad(squad)) {
		if run.Status.IsLive() || run.Parent != 0 {
			requests = slices.AppendSeq(requests, tx.Requests().In(core.RequestsOfRun(run.ID)))
		}
	}
	requests = slices.DeleteFunc(requests, func(request core.Request) bool {
		return !request.BlocksRun() && request.By.Via == ""
	})
	var answered time.Time
	for _, request := range requests {
		if request.IsOpen() && len(request.Parents) == 0 {
			since = core.Earliest(since, request.Opened)
		}
		if request.By.IsOwner() && request.Settled.After(answered) {
			answered = request.Settled
		}
	}
	for _, request := range requests {
		if !since.IsZero() && request.Outcome == core.Withdrawn && request.Opened.After(answered) {
			since = core.Earliest(since, request.Opened)
		}
	}
	return since
}

// displaces reports whether a squad that is in the way of the run being decided would be stopped for it. If so, the
// squad is noted for the decision.
func (c *controller) displaces(attended bool, squad core.RunID) bool {
	if attended || !c.forgotten[squad] {
		return false
	}
	if !slices.Contains(c.inTheWay, squad) {
		c.inTheWay = append(c.inTheWay, squad)
	}
	return true
}
