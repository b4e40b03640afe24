package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/landing"
)

// changeAction is one core.ChangeOrder under way. Its run has the number of the change's, and no agent.
type changeAction struct {
	*run
	order core.ChangeOrder
}

// closing halts the actions when the runner closes.
var closing = interrupted()

// beginAction starts an action, unless it is under way. Those on one change are carried out in the order in which they
// came.
func (r *Runner) beginAction(id core.RunID, order core.ChangeOrder) {
	var before *changeAction
	for _, other := range r.actions {
		if other.order.Change == order.Change && other.order.Number == order.Number {
			return
		}
		if other.order.Change == order.Change {
			before = other
		}
	}
	if r.closed {
		return
	}
	order.Job.Copy = cmp.Or(order.Job.Copy, &core.CopyAssignment{Change: order.Change})
	action, holder := &changeAction{run: newRun(id, order.Job, r), order: order}, r.live[id]
	r.actions = append(r.actions, action)
	go func() {
		if before != nil {
			<-before.finished
		}
		if holder != nil {
			// A run that the daemon has given up may still be keeping its copy.
			<-holder.finished
		}
		action.execute()
	}()
	go func() {
		action.updates.deliver(r.parts.HandleUpdate)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.actions = slices.DeleteFunc(r.actions, func(one *changeAction) bool { return one == action })
		r.runEnded.Broadcast()
	}()
}

// IsLanding reports whether an action on some change is under way.
func (r *Runner) IsLanding() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.actions) > 0
}

func (a *changeAction) execute() {
	defer a.updates.close()
	defer close(a.finished)
	defer a.cancel(nil)
	var result core.ChangeResult
	var err error
	switch a.order.Action {
	case core.ActionForget:
		a.forget()
		return
	case core.ActionCollect:
		result.Revision, err = a.collect()
	default:
		a.log.reopen(a.config.LogFile(a.id), a.config.Preferences.Zone)
		result, err = a.land()
	}
	if err != nil {
		result.Failure, result.Reason = core.FailedOther, a.phraseOf(err)
	}
	halted := a.outcome()
	if result.Failure != "" && result.Landed == nil && halted != nil {
		result.Failure, result.Reason = core.FailedOther, halted.Reason
	}
	result.Reason = a.secrets.shorten(result.Reason)
	a.log.entry("change", fmt.Sprintf("%s %s: %s", a.order.Action, a.order.Change,
		cmp.Or(english.Say(result.Reason), "done")))
	a.closeLog()
	if result.Failure != "" && halted == closing {
		// The action is still pending, so the engine orders it again at the next start.
		return
	}
	result.Change, result.Number = a.order.Change, a.order.Number
	result.Troubles = append(result.Troubles, a.troubles.list()...)
	a.updates.send(core.Update{Change: &result})
}

func (a *changeAction) collect() (*core.Revision, error) {
	if err := a.resolveDir(); err != nil {
		return nil, err
	}
	revision, err := a.runner.copies.Collect(a.ctx, a.copySpec())
	if revision == nil {
		return nil, err
	}
	return a.shownRevision(*revision), err
}

func (a *changeAction) forget() {
	ctx, cancel := keeping()
	defer cancel()
	order := a.order
	err := checkRepository(a.config, order.Revision.Repository)
	if err == nil {
		err = a.runner.copies.Forget(ctx, a.runner.ownersEnviron(), order.Change, order.Revision)
	}
	if err = errors.Join(err, a.runner.landings.Forget(order.Change)); err != nil {
		a.runner.parts.RecordTrouble(a.secrets.shorten(
			core.Say("runner.change_not_forgotten").With("Change", order.Change.String()).Because(err)))
	}
}

// land verifies, lands or undoes the change. One that a rule keeps from landing by itself is still verified.
func (a *changeAction) land() (core.ChangeResult, error) {
	request := landing.Request{Order: a.order, Environ: a.runner.ownersEnviron()}
	request.Forge = func(remoteURL string) (forge.Forge, error) {
		return forge.For(remoteURL, a.config.Forges, request.Environ)
	}
	prohibition := a.checkRules()
	if prohibition != nil && a.order.ByOwner {
		return core.ChangeResult{}, prohibition
	}
	if prohibition != nil {
		request.Order.Action = core.ActionVerify
	}
	if a.assignment.Copy.Verify != "" {
		request.Verify = a.verifyToLand
	}
	if err := a.restore(request.Environ); err != nil {
		return core.ChangeResult{}, err
	}
	outcome := a.runner.landings.Do(a.ctx, request)
	if outcome.Replay != nil {
		outcome.Revision = a.adopt(*outcome.Replay)
	}
	if outcome.Failure != "" {
		return outcome.ChangeResult, nil
	}
	return outcome.ChangeResult, prohibition
}

// checkRules fails if a prohibition covers what the action does. Only a worker's own hold against the owner.
func (a *changeAction) checkRules() error {
	order, rules := a.order, workerProhibitions(a.config)
	if !order.ByOwner {
		rules = a.assignment.Rules.Plus(rules)
	}
	if order.Action == core.ActionVerify {
		return nil
	}
	if denial, found := findRule(rules.Deny, coversEdits); found {
		return forbiddenBy(denial)
	}
	for _, branch := range pushedBranches(order) {
		if prohibition, found := findProhibition(rules, []string{"git", "push", order.Revision.Remote, branch}); found {
			return forbiddenBy(prohibition)
		}
	}
	return nil
}

func forbiddenBy(written core.Rule) error {
	return core.Say("runner.landing_forbidden").With("Rule", written.Text).With("Source", written.Source)
}

// pushedBranches lists the branches of the remote that an action would change.
func pushedBranches(order core.ChangeOrder) (branches []string) {
	switch order.Action {
	case core.ActionPush:
		return []string{order.Revision.Branch}
	case core.ActionPropose:
		return []string{landing.ProposalBranch(order)}
	case core.ActionUndo:
		if remote := order.Landed.Remote; remote != nil {
			branches = append(branches, remote.Branch)
		}
		if proposal := order.Landed.Proposal; proposal != nil {
			branches = append(branches, proposal.Branch)
		}
	}
	return branches
}

// restore makes sure that the owner's repository has the change. No stop cuts it short, since a landing that a crash
// left half done must still be looked at.
func (a *changeAction) restore(environ []string) error {
	if err := checkRepository(a.config, a.order.Revision.Repository); err != nil {
		return err
	}
	ctx, cancel := keeping()
	defer cancel()
	err := a.runner.copies.Restore(ctx, environ, a.order.Change, a.order.Revision)
	if a.order.Action == core.ActionUndo {
		// What has landed is on a branch, and can be undone without the change's own ref.
		return nil
	}
	return err
}

func (a *changeAction) verifyToLand(ctx context.Context, commit string) (core.Verification, error) {
	if err := cmp.Or(ctx.Err(), a.resolveDir()); err != nil {
		return core.Verification{}, a.phraseOf(err)
	}
	return a.verify(commit)
}

// adopt makes the replay on which verify failed the change's revision, so that its agent finds what was tested.
func (a *changeAction) adopt(replay landing.Replay) *core.Revision {
	ctx, cancel := keeping()
	defer cancel()
	revision, err := a.runner.copies.Replace(ctx, a.copySpec(), a.order.Revision, replay.Base, replay.Head, replay.Rest)
	if err != nil {
		a.troubles.addAlways(core.Say("runner.replay_not_kept").Because(err))
		return nil
	}
	return a.shownRevision(revision)
}
