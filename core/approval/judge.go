package approval

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// JudgeTimeout is how long a request waits for its judge.
const JudgeTimeout = 90 * time.Second

// wouldExpireUnseen reports whether it is now certain that no card of a request will be shown in time.
func wouldExpireUnseen(tx *txn.Tx, run core.Run, request core.Request) bool {
	isTooLate := request.IsOverdue(tx.Now) || len(request.Parents) == 0 && wouldExpireHeld(tx, run, request)
	return isTooLate && !tx.Outbox.WasShown(tx.Tx, core.RequestSubject(request.ID))
}

// Judged records what came of a request that is with its judge. Unless the judge allows it, the request goes on as if
// there were no judge.
func Judged(tx *txn.Tx, request core.Request, judgement core.Judgement) core.Request {
	judgement.Until, request.Judgement = time.Time{}, &judgement
	tx.Log(core.Event{Kind: core.RequestJudged, Job: request.Job, Run: request.Run, Request: request.ID})
	if _, err := checkOpen(tx, request); err != nil {
		// Its run is being stopped, and CloseAll has yet to reach it.
		return settle(tx, request, core.Withdrawn)
	}
	if !judgement.Allows {
		return route(tx, request)
	}
	request.By = core.Actor{Via: core.ViaJudge}
	return settle(tx, request, core.Allowed)
}
