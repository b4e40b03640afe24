package runner

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// rememberedTrees is how many passes of verify a runner remembers.
const rememberedTrees = 256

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
	return core.Verification{Command: r.assignment.Copy.Verify, Failing: failing, Output: failure.forAgent()}
}
