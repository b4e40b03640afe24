package landing

import (
	"context"

	"github.com/veglia-bot/veglia/core"
)

// merge is one round of putting the commits on the local branch, and the rest into the job's folder.
func (l *landing) merge(ctx context.Context) error {
	if l.record.Landed != nil {
		// The move was made before a crash.
		l.outcome.Verification = l.record.Verification
		return nil
	}
	defer l.unlock()
	branch, err := l.findBranch(ctx, l.Order.Revision.Branch, l.isRepeat && l.Verify == nil)
	if err != nil {
		return err
	}
	replay, err := replayer{landing: l, source: l.revision(), onto: branch.tip, signsCommits: l.repo.signs()}.run(ctx)
	if err != nil {
		return err
	}
	if replay.Rest != "" && !branch.isIn(l.repo.checkout) {
		return l.notInFolder(branch)
	}
	if err := l.verifyReplay(ctx, replay, true); err != nil {
		return err
	}
	landed := l.landed()
	landed.Local = &core.Landing{Branch: branch.name, Before: replay.Base, After: replay.Head, Rest: replay.Rest}
	if replay.isEmpty() {
		// The owner has taken it by hand. Undo must still know what to revert.
		landed.Local.Before, landed.Local.After = l.Order.Revision.Base, l.Order.Revision.Tip()
		l.record.Landed = &landed
		return nil
	}
	update := target{branch: branch, head: replay.Head, keep: replay.tip(), landed: landed}
	if update.index, err = l.repo.differences(ctx, branch.tip, replay.Head); err != nil {
		return err
	}
	update.folder = update.index
	if replay.Rest != "" {
		if update.folder, err = l.repo.differences(ctx, branch.tip, replay.Rest); err != nil {
			return err
		}
	}
	return l.move(ctx, update)
}

func (l *landing) notInFolder(branch localBranch) error {
	return core.Say("landing.other_branch").With("Branch", branch.name).With("Dir", l.repo.checkout.Root)
}
