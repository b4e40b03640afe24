package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/locales"
)

// rememberedTrees is how many passes of verify a runner remembers.
const rememberedTrees = 256

var errNoPush = errors.New("setup and verify may not push")

// verifiedTree is a git tree on which a change's verify command has passed.
type verifiedTree struct {
	change              core.ChangeID
	setup, verify, tree string
}

func (r *Runner) hasPassed(tree verifiedTree) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.verified, tree)
}

func (r *Runner) notePassed(tree verifiedTree) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verified = keepLast(append(r.verified, tree), rememberedTrees)
}

// verify runs the job's setup and verify commands in a clean copy of a commit, unless they have passed on its tree. An
// error means that they could not be run.
func (r *run) verify(commit string) (core.Verification, error) {
	assigned := r.assignment.Copy
	clean, err := r.runner.copies.OpenAt(r.ctx, r.copySpec(), commit)
	if err != nil {
		return core.Verification{}, err
	}
	defer clean.Close()
	tree := verifiedTree{assigned.Change, assigned.Setup, assigned.Verify, clean.Tree()}
	passed := core.Verification{Command: assigned.Verify, Passed: true, Trees: []string{tree.tree}}
	if r.runner.hasPassed(tree) {
		return passed, nil
	}
	for _, trouble := range clean.Troubles() {
		r.troubles.add(trouble)
	}
	failure, err := r.setUp(clean)
	if failure == nil && err == nil {
		failure, err = r.runCopyCommand(clean, "verify", assigned.Verify)
	}
	switch {
	case err != nil:
		return core.Verification{}, r.phraseOf(err)
	case failure != nil:
		r.log.entry("verify", "failed on "+commit)
		return r.failedVerification(*failure), nil
	}
	r.log.entry("verify", "passed on "+commit)
	r.runner.notePassed(tree)
	return passed, nil
}

func (r *run) failedVerification(failure commandFailure) core.Verification {
	failing := failure.failing
	if failure.isUnusual || failing == "" {
		reason := literal.Clip(locales.For(r.config.Preferences).Say(failure.reason), maxDetail/2)
		failing = literal.Clip(strings.TrimSpace(reason+"\n"+failing), maxDetail)
	}
	return core.Verification{
		Command: r.assignment.Copy.Verify, Failing: failing,
		Output: strings.TrimSpace(failure.output + "\n\n" + english.Say(failure.reason)),
	}
}

// verifyPush verifies a commit of the live copy that is about to be pushed. Empty is its HEAD. The error is worded for
// the agent. Only the run's end cuts this short, so a push that the agent gave up waiting for passes at its next try.
func (r *run) verifyPush(commit string) (err error) {
	if !r.hasVerify() {
		return nil
	}
	r.verifying.Lock()
	defer r.verifying.Unlock()
	defer r.limits.suspendIdle()()
	var verification core.Verification
	if err = r.ctx.Err(); err == nil && commit == "" {
		commit, err = r.copy.Head(r.ctx)
	}
	if err == nil {
		err = r.copy.Take(r.ctx, commit)
	}
	if err == nil {
		verification, err = r.verify(commit)
	}
	switch {
	case err != nil:
		return errors.New(r.secrets.mask("nothing is pushed until the job's verify command has passed, and it could " +
			"not be run: " + english.Say(r.phraseOf(err))))
	case !verification.Passed:
		return errors.New(r.secrets.mask(fmt.Sprintf("the job's verify command (%s) fails on a clean checkout of %.12s, "+
			"so that is not pushed. Mend the cause, commit, and push again. It printed:\n%s",
			verification.Command, commit, quote(verification.Output))))
	}
	return nil
}

func (r *run) hasVerify() bool { return r.copy != nil && r.assignment.Copy.Verify != "" }

// keepsHead lists the git commands that may come before a push in one action, since HEAD stays as it was verified.
var keepsHead = strings.Fields("push status log diff show add fetch remote rev-parse rev-list ls-remote branch config")

// checkDirectPush verifies HEAD before a push that passes no door, because it runs with the owner's rights.
func (r *run) checkDirectPush(action core.Action, needs core.Needs) (_ refusal, isRefused bool) {
	isDirect := r.assignment.Sandbox.Off || needs.Place == core.Outside
	if !isDirect || !r.hasVerify() || !strings.Contains(action.Command, "git") {
		return refusal{}, false
	}
	pushes, mayMoveHead := false, false
	for _, call := range policy.GitCalls(action) {
		isPush := call.Subcommand == "push" && (call.Dir == "" || paths.Within(r.copy.Place().Root, call.Dir))
		if isPush && mayMoveHead {
			return pushNotAlone(), true
		}
		pushes, mayMoveHead = pushes || isPush, mayMoveHead || !slices.Contains(keepsHead, call.Subcommand)
	}
	if !pushes {
		return refusal{}, false
	}
	if err := r.verifyPush(""); err != nil {
		return notVerified(err), true
	}
	return refusal{}, false
}

// checkPushBeforeCard verifies HEAD before the owner is asked about a push of it. The door would do so only after their
// answer. It still does where an earlier command of the action may move HEAD.
func (r *run) checkPushBeforeCard(action core.Action) (_ refusal, isRefused bool) {
	if !r.hasVerify() || r.sandbox == nil || action.Route != "" || !strings.Contains(action.Command, "push") {
		return refusal{}, false
	}
	for _, call := range policy.GitCalls(action) {
		repo, err := git.Open(call.Dir)
		if err != nil || repo.Root != r.copy.Place().Root || !slices.Contains(keepsHead, call.Subcommand) {
			break
		}
		if _, branch, err := repo.Head(r.ctx); err == nil && call.PushesHead(branch) {
			if err := r.verifyPush(""); err != nil {
				return notVerified(err), true
			}
			break
		}
	}
	return refusal{}, false
}
