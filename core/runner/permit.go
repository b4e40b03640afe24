package runner

import (
	"cmp"
	"context"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runlog"
)

// maxRefusals ends a run that keeps trying what it may not do.
const maxRefusals = 20

// decision is a permission, with what is needed to follow an allowed action to its end.
type decision struct {
	core.Permission
	read bool
	// unasked says that the agent took the action without asking, and told of it afterwards.
	unasked bool
	// call is the request that allowed the action, if one did.
	call  core.CallID
	needs core.Needs
	// verdict is the policy's.
	verdict core.Verdict
	// byJudge says that the judge allowed the action, which opens no door.
	byJudge bool
	// done, if set, undoes what the sandbox prepared for the action.
	done func()
}

// Permit implements core.Supervisor.
func (r *run) Permit(ctx context.Context, action core.Action) core.Permission {
	action = r.withDir(action)
	r.gitAttempts.note(action)
	decided := r.admit(action, r.decide(ctx, action))
	if decided.Allowed {
		r.recordStart(action, decided)
		r.tools.expect(action)
	}
	return decided.Permission
}

// withDir gives an action that names no folder the run's own, so that equal actions compare as equal.
func (r *run) withDir(action core.Action) core.Action {
	action.Dir = cmp.Or(action.Dir, r.dir)
	return action
}

// decide allows an action, refuses it, or sends a request and waits for the answer.
func (r *run) decide(ctx context.Context, action core.Action) decision {
	r.limits.markActivity()
	r.limits.enforceCost()
	switch {
	case r.ctx.Err() != nil || ctx.Err() != nil:
		return r.refuse(action, withdrawn())
	case r.assignment.Bare:
		return r.refuse(action, noTools())
	}
	assessed := r.evaluator.evaluate(action)
	question := len(action.Questions) > 0
	if why, isRefused := r.checkVisiblePushes(action, assessed); isRefused {
		return r.refuse(action, why)
	}
	switch {
	case assessed.Verdict == core.Deny && assessed.Advice != "":
		return r.refuse(action, withAdvice(assessed.Evaluation))
	case assessed.Verdict == core.Deny:
		r.recordDenial(action, assessed.Reason)
		return r.refuse(action, refusedByRule(r.secrets.shorten(assessed.Reason)))
	case question:
		assessed.Reason, assessed.Grant = core.Say("runner.question"), nil
		clear(assessed.ancestorsMay)
	case r.allowedWithoutRequest(action, assessed):
		r.log.action(runlog.Allowed, action, groundsOf(assessed)...)
		return decision{
			Permission: core.Permission{Allowed: true},
			read:       assessed.read, needs: assessed.Needs, verdict: assessed.Verdict,
		}
	}
	if len(action.Text())+len(action.Diff) > maxAction {
		r.troubles.add(core.Say("runner.refused_too_large").With("Action", r.lineOf(action)))
		return r.refuse(action, tooLarge())
	}
	if action.Connection != nil {
		return r.askAboutConnection(ctx, action, assessed)
	}
	return r.ask(ctx, action, assessed)
}

// allowedWithoutRequest reports whether the policy allows an action, or the owner has allowed it once in
// advance. Calling it uses up that one time.
func (r *run) allowedWithoutRequest(action core.Action, assessed assessment) bool {
	// The action that was allowed once comes from a stored request, so it is in its redacted form.
	return assessed.Verdict == core.Allow || r.hasPass(action) ||
		assessed.Verdict == core.Ask && r.requests.useAllowedOnce(r.redacted(action))
}

// groundsOf says for the log why an action needed no request.
func groundsOf(assessed assessment) (facts []runlog.Fact) {
	if assessed.Verdict != core.Allow {
		return []runlog.Fact{runlog.By(runlog.ByEarlierAnswer)}
	}
	for _, part := range assessed.Parts {
		facts = append(facts, runlog.Rule(part.Rule.Text))
	}
	return core.Unique(facts)
}

// refuse is the one way in which an action is turned down. It also ends the run when the action is a command of
// the job's run list, or when there have been too many refusals.
func (r *run) refuse(action core.Action, why refusal) decision {
	r.log.action(runlog.Refused, action, runlog.Request(why.call), runlog.Why(english.Say(why.reason)))
	switch {
	case why.withdrawn:
	case action.Listed != "":
		r.halt(failedWith(core.FailedRefusal, core.Say("runner.step_refused").
			With("Command", r.secrets.line(action.Command)).WithPhrase("Why", why.reason)))
	case why.counts && r.requests.countRefusal() >= maxRefusals:
		r.halt(failedWith(core.FailedRefusal, core.Say("runner.too_many_refusals").Counting(maxRefusals)))
	}
	return decision{Permission: core.Permission{Message: r.secrets.mask(why.message)}}
}

// recordDenial tells the engine of each forbidden action once.
func (r *run) recordDenial(action core.Action, why core.Phrase) {
	isNew, fits := r.requests.countDenial(action)
	if isNew && !fits {
		r.troubles.add(core.Say("runner.many_denials").Counting(maxDenials))
	}
	if isNew && fits {
		r.updates.send(core.Update{Denied: &core.Denial{
			Tool:   r.secrets.line(action.Tool),
			Action: r.secrets.clip(r.forOwner(action.Text()), maxDetail),
			Why:    r.secrets.shorten(why),
		}})
	}
}
