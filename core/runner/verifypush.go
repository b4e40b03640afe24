package runner

import (
	"errors"
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
)

// The door verifies each push that passes it. One that the agent spells out is also verified when it is decided on, if
// it will pass no door, or if the owner would be asked about it first.

func (r *run) hasVerify() bool { return r.copy != nil && r.assignment.Copy.Verify != "" }

// verifyPush verifies a commit of the live copy that is about to be pushed. The error is worded for the agent. Only
// the run's end cuts this short, so a push that the agent gave up waiting for passes at its next try.
func (r *run) verifyPush(commit string) error {
	if !r.hasVerify() {
		return nil
	}
	r.verifying.Lock()
	defer r.verifying.Unlock()
	defer r.limits.suspendIdle()()
	if err := r.ctx.Err(); err != nil {
		return r.notRun(err)
	}
	if err := r.copy.Take(r.ctx, commit); err != nil {
		return r.notRun(err)
	}
	verification, err := r.verify(commit)
	switch {
	case err != nil:
		return r.notRun(err)
	case !verification.Passed:
		return errors.New(r.secrets.mask(fmt.Sprintf("the job's verify command (%s) fails on a clean checkout of "+
			"%.12s, so that is not pushed. Mend the cause, commit, and push again. It printed:\n%s",
			verification.Command, commit, quote(verification.Output))))
	}
	return nil
}

func (r *run) notRun(cause error) error {
	return errors.New(r.secrets.mask("nothing is pushed until the job's verify command has passed, and it could " +
		"not be run: " + english.Say(r.phraseOf(cause))))
}

// checkVisiblePushes refuses an action that would push what fails verify.
func (r *run) checkVisiblePushes(action core.Action, assessed assessment) (_ refusal, isRefused bool) {
	passesDoor := !r.assignment.Sandbox.Off && assessed.Needs.Place != core.Outside
	if !r.hasVerify() || action.Route == core.ThroughDoor || !strings.Contains(action.Command, "git") ||
		assessed.Verdict == core.Deny || passesDoor && assessed.Verdict == core.Allow {
		return refusal{}, false
	}
	for _, push := range policy.VisiblePushes(action, r.copy.Place().Root) {
		switch {
		case push.IsPredictable():
			if err := r.verifyTips(push); err != nil {
				return notVerified(err), true
			}
		case !passesDoor:
			return pushNotAlone(), true
		}
	}
	return refusal{}, false
}

func (r *run) verifyTips(push policy.VisiblePush) error {
	tips, err := push.Tips(r.ctx)
	if err != nil {
		return r.notRun(err)
	}
	for _, commit := range tips {
		if err := r.verifyPush(commit); err != nil {
			return err
		}
	}
	return nil
}
