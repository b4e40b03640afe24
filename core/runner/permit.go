package runner

import (
	"cmp"
	"context"

	"github.com/veglia-bot/veglia/core"
)

// maxRefusals ends a run that keeps trying what it may not do.
const maxRefusals = 20

// decision is a permission, with what is needed to follow an allowed action to its end.
type decision struct {
	core.Permission
	read bool
	// unasked says that the agent only reported the action.
	unasked bool
	// call is the request that allowed the action, if one did.
	call core.CallID
}

// Permit implements core.Supervisor.
func (r *run) Permit(ctx context.Context, action core.Action) core.Permission {
	action = r.located(action)
	decided := r.decide(ctx, action)
	if decided.Allowed {
		r.began(action, decided)
	}
	return decided.Permission
}

// located fills in the folder, so that one action has one spelling.
func (r *run) located(action core.Action) core.Action {
	action.Dir = cmp.Or(action.Dir, r.dir)
	return action
}

func (r *run) decide(ctx context.Context, action core.Action) decision {
	r.limits.signOfLife()
	r.limits.enforceCost()
	switch {
	case r.ctx.Err() != nil || ctx.Err() != nil:
		return r.refuse(action, withdrawn())
	case r.assignment.Bare:
		return r.refuse(action, noTools())
	}
	found := r.judge.rule(action)
	question := len(action.Questions) > 0
	switch {
	case found.Verdict == core.Deny && found.Advice != "":
		return r.refuse(action, withAdvice(found.Evaluation))
	case found.Verdict == core.Deny:
		r.recordDenial(action, found.Reason)
		return r.refuse(action, byRule(r.secrets.shorten(found.Reason)))
	case question:
		found.Reason, found.Grant = core.Say("runner.question"), nil
		clear(found.ancestorsMay)
	case r.passes(action, found):
		r.log.action("allow", action, "")
		return decision{Permission: core.Permission{Allowed: true}, read: found.read}
	}
	if len(action.Text())+len(action.Diff) > maxAction {
		return r.refuse(action, tooLarge())
	}
	return r.ask(ctx, action, found)
}

// passes reports whether an action needs no request, and uses up the owner's one-time leave for it.
func (r *run) passes(action core.Action, found ruling) bool {
	// The leave comes from a stored request, and so names the action as it was shown.
	return found.Verdict == core.Allow || found.Verdict == core.Ask && r.requests.useLeave(r.shown(action))
}

// refuse is the one way in which an action is turned down.
func (r *run) refuse(action core.Action, why refusal) decision {
	r.log.action("refuse", action, english.Say(why.reason))
	switch {
	case why.withdrawn:
	case action.Listed != "":
		r.halt(failed(core.Say("runner.step_refused").
			With("Command", r.secrets.line(action.Command)).WithPhrase("Why", why.reason)))
	case why.counts && r.requests.countRefusal() >= maxRefusals:
		r.halt(failed(core.Say("runner.too_many_refusals").Counting(maxRefusals)))
	}
	return decision{Permission: core.Permission{Message: r.secrets.mask(why.message)}}
}

// recordDenial tells the engine of each forbidden action once.
func (r *run) recordDenial(action core.Action, why core.Phrase) {
	if r.requests.isNewDenial(action) {
		r.updates.send(core.Update{Denied: &core.Denial{
			Tool: r.secrets.line(action.Tool), Action: r.secrets.clip(action.Text(), maxDetail), Why: r.secrets.shorten(why),
		}})
	}
}
