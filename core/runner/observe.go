package runner

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/runlog"
)

// Observe implements core.Supervisor.
func (r *run) Observe(event core.AgentEvent) {
	r.limits.markActivity()
	r.observeTells(event)
	switch {
	case event.Session != "":
		r.progress.setSession(literal.Clip(event.Session, maxDetail))
	case event.Said != "":
		r.log.entry("says", event.Said)
		r.actions.recordSaid(event.Said)
	case event.ToOwner != "":
		r.log.entry("says", event.ToOwner)
		r.tellOwner(event.ToOwner)
	case event.Output != "":
		r.log.output(event.Output)
	case event.Trouble != nil:
		r.troubles.addFromAgent(*event.Trouble)
	case event.Usage != nil:
		r.limits.recordCost(r.progress.setUsage(*event.Usage).Dollars)
	case event.Finished != nil:
		r.recordFinish(r.withDir(*event.Finished))
	case event.Unasked != nil:
		r.evaluateUnasked(r.withDir(*event.Unasked))
	case event.Blocked != nil:
		r.recordBlocked(r.withDir(*event.Blocked))
	}
}

// evaluateUnasked checks an action that the agent took without asking, and ends the run if the action would
// have needed a request or been denied.
func (r *run) evaluateUnasked(action core.Action) {
	r.gitAttempts.note(action)
	assessed := r.evaluator.evaluate(action)
	r.recordStart(action, decision{read: assessed.read, unasked: true})
	if !r.assignment.Bare && r.allowedWithoutRequest(action, assessed) {
		r.log.action(runlog.Unasked, action)
		return
	}
	r.log.action(runlog.Breach, action, runlog.Why(english.Say(assessed.Reason)))
	r.breached.Store(true)
	r.halt(failed(core.Say("runner.breach").With("Action", r.lineOf(action))))
}

// recordBlocked records as a denial an action that the agent's own program refused.
func (r *run) recordBlocked(action core.Action) {
	r.gitAttempts.note(action)
	why := core.Say("runner.blocked")
	if assessed := r.evaluator.evaluate(action); assessed.Verdict == core.Deny {
		why = assessed.Reason
	}
	r.log.action(runlog.Blocked, action, runlog.Why(english.Say(why)))
	r.recordDenial(action, why)
}
