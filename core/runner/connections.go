package runner

import (
	"context"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/runlog"
)

// Evaluate implements core.Doors.
func (d doors) Evaluate(action core.Action) core.Evaluation {
	return d.run.evaluator.evaluate(d.run.withDir(action)).Evaluation
}

// Hosts implements core.Doors. An ancestor's rules can only narrow the run's own, so they add none.
func (d doors) Hosts() []endpoint.Pattern {
	policies, err := d.run.evaluator.current()
	if err != nil {
		// Every action is denied then, with this error as the reason.
		return nil
	}
	return policies[0].Hosts()
}

// askAboutConnection is ask for a connection, with the differences that follow from the run going on meanwhile. Its
// time limits stand still only while the connection is held. A refusal does not count, since programs try hosts that
// the agent never chose. The request is left open when the run ends, so that the engine expires it and the report has
// it.
func (r *run) askAboutConnection(ctx context.Context, action core.Action, assessed assessment) decision {
	shown := *action.Connection
	shown.WantedBy = r.secrets.clip(r.forOwner(shown.WantedBy), maxDetail)
	action.Connection = &shown
	asked := r.sendRequest(action, assessed)
	resume := sync.OnceFunc(r.limits.pause())
	defer resume()
	defer time.AfterFunc(core.ConnectionHold, resume).Stop()
	for {
		// The owner may grant the host elsewhere: with a command, or on the card of another run.
		grantsReplaced := r.evaluator.grantsReplaced()
		if r.evaluator.evaluate(action).Verdict == core.Allow {
			r.calls.withdraw(asked.id)
			r.log.action(runlog.Allowed, action)
			return decision{Permission: core.Permission{Allowed: true}}
		}
		select {
		case <-grantsReplaced:
		case <-asked.replied:
			return r.decisionOnConnection(action, (&request{call: asked}).answer())
		case <-ctx.Done():
			return r.refuse(action, withdrawn())
		case <-r.ctx.Done():
			return r.refuse(action, withdrawn())
		}
	}
}

func (r *run) decisionOnConnection(action core.Action, answer core.RequestResult) decision {
	if !answer.Outcome.Permits() {
		why := refusedByAnswer(answer, action, r.assignment.Brief)
		why.counts = false
		return r.refuse(action, why)
	}
	r.logAllowed(action, answer)
	return decision{Permission: core.Permission{Allowed: true}}
}
