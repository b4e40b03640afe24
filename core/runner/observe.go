package runner

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// Observe implements core.Supervisor.
func (r *run) Observe(event core.AgentEvent) {
	r.limits.signOfLife()
	switch {
	case event.Session != "":
		r.progress.setSession(literal.Clip(event.Session, maxDetail))
	case event.Said != "":
		r.log.entry("says", event.Said)
	case event.Output != "":
		r.log.output(event.Output)
	case event.Usage != nil:
		r.limits.spent(r.progress.setUsage(*event.Usage).Dollars)
	case event.Finished != nil:
		r.finished(r.located(*event.Finished))
	case event.Unasked != nil:
		r.judgeUnasked(r.located(*event.Unasked))
	case event.Blocked != nil:
		r.recordBlocked(r.located(*event.Blocked))
	}
}

// judgeUnasked ends the run of an agent that did by itself what it would have had to ask for.
func (r *run) judgeUnasked(action core.Action) {
	found := r.judge.rule(action)
	r.began(action, decision{read: found.read, unasked: true})
	if !r.assignment.Bare && r.passes(action, found) {
		r.log.action("unasked", action, "")
		return
	}
	r.log.action("breach", action, english.Say(found.Reason))
	r.breached.Store(true)
	r.halt(failed(core.Say("runner.breach").With("Action", r.secrets.line(describe(action)))))
}

func (r *run) recordBlocked(action core.Action) {
	why := core.Say("runner.blocked")
	if found := r.judge.rule(action); found.Verdict == core.Deny {
		why = found.Reason
	}
	r.log.action("blocked", action, english.Say(why))
	r.recordDenial(action, why)
}
