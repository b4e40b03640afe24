package landing

import (
	"cmp"
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// withoutRest tells the agent why a command fails that passes in its copy.
const withoutRest = "It passes with your uncommitted edits, but fails on your commits alone. Commit what they need.\n\n"

// verifyOnly verifies what a merge would land now. A change that is meant for the remote is verified as it is, since
// the local branch says nothing about what it would be replayed on.
func (l *landing) verifyOnly(ctx context.Context) error {
	settings := l.Order.Job.Copy
	if l.Order.Landed.Proposal != nil ||
		settings != nil && (settings.Land == core.LandPush || settings.Land == core.LandPR) {
		return l.verify(ctx, l.revision(), false)
	}
	var tip string
	if ref, err := branchRef(l.Order.Revision.Branch); err == nil {
		if tip, err = l.repo.tipOf(ctx, ref); err != nil {
			return err
		}
	}
	replay, err := replayer{landing: l, source: l.revision(), onto: cmp.Or(tip, l.Order.Revision.Base)}.run(ctx)
	if err != nil {
		return err
	}
	return l.verifyReplay(ctx, replay, true)
}

// verifyReplay is verify for a replay that can take the place of the revision if it fails.
func (l *landing) verifyReplay(ctx context.Context, replay Replay, alsoAlone bool) error {
	err := l.verify(ctx, replay, alsoAlone)
	if l.outcome.Failure == core.FailedVerify && replay.Base != l.Order.Revision.Base {
		l.outcome.Replay = &replay
	}
	return err
}

// verify runs the job's command on a replay's tip and, with alsoAlone, on its commits without the rest.
func (l *landing) verify(ctx context.Context, replay Replay, alsoAlone bool) error {
	if l.Verify == nil || replay.isEmpty() {
		return nil
	}
	commits := []string{replay.tip()}
	if alsoAlone && replay.Rest != "" && replay.Head != replay.Base {
		commits = append(commits, replay.Head)
	}
	if err := l.repo.readTrees(ctx, commits...); err != nil {
		return err
	}
	last := *cmp.Or(l.record.Verification, l.Order.Verification, &core.Verification{})
	for i, commit := range commits {
		tree := l.repo.trees[commit]
		if slices.Contains(last.Trees, tree) {
			continue
		}
		if err := l.keep(ctx, keptVerified, replay.tip()); err != nil {
			return err
		}
		result, err := l.Verify(ctx, commit)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return core.Say("landing.not_verified").Because(err)
		}
		// The order has the command without the config's secrets.
		result.Command, result.Trees = cmp.Or(last.Command, result.Command), slices.Clone(last.Trees)
		if !result.Passed {
			return l.failVerify(result, i > 0)
		}
		result.Trees = append(result.Trees, tree)
		last, l.record.Verification = result, &result
	}
	if l.record.Verification != nil || !last.Passed {
		last.Passed, last.Failing, last.Output = true, "", ""
		l.outcome.Verification = &last
	}
	return nil
}

func (l *landing) failVerify(result core.Verification, isAlone bool) error {
	l.outcome.Failure, l.outcome.Verification = core.FailedVerify, &result
	if isAlone {
		result.Output = withoutRest + result.Output
		return core.Say("landing.verify_failed_alone").With("Command", result.Command)
	}
	return core.Say("landing.verify_failed").With("Command", result.Command)
}
