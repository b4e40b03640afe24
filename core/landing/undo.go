package landing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
)

// undo is one round of reverting each landing and closing the pull request. All reverts are made before the first
// branch moves, so a conflict in one changes nothing.
func (l *landing) undo(ctx context.Context) error {
	defer l.unlock()
	var away remoteUndo
	if before := l.Order.Landed; before.Remote != nil || before.Proposal != nil {
		var err error
		if away.remote, err = l.openRemote(ctx); err != nil {
			return err
		}
		if err := away.findArrived(ctx); err != nil {
			return err
		}
		if err := away.prepare(ctx); err != nil {
			return err
		}
	}
	if local := l.landed().Local; local != nil {
		if err := l.undoLocal(ctx, *local); err != nil {
			return err
		}
	}
	if l.record.Landed != nil {
		ctx = context.WithoutCancel(ctx)
	}
	if away.landing != nil {
		if err := away.carryOut(ctx); err != nil {
			return err
		}
	}
	l.record.Landed = &core.Landed{}
	return nil
}

// revert gives a commit on top of a tip that takes a landing back, or the tip itself if that has none of it. after has
// the landing's whole content.
func (l *landing) revert(ctx context.Context, landed core.Landing, after, tip string) (string, error) {
	before := landed.Before
	if l.repo.readTrees(ctx, before, after) != nil {
		return "", cmp.Or[error](ctx.Err(), core.Say("landing.no_commits").With("Dir", l.repo.checkout.Root))
	}
	result, err := l.repo.apply(ctx, after, before, tip)
	switch {
	case err != nil:
		return "", err
	case result.conflicts != nil:
		return "", naming(core.Say("landing.revert_conflict").With("Branch", landed.Branch), result.conflicts)
	case result.tree == l.repo.trees[tip]:
		return tip, nil
	}
	commits, err := l.repo.log(ctx, "--no-merges", landed.After, "^"+before)
	if err != nil {
		return "", err
	}
	var message strings.Builder
	fmt.Fprintf(&message, "Revert \"%s\"\n\nUndo Veglia's change %s.\n", l.title(), l.Order.Change)
	for _, one := range commits {
		fmt.Fprintf(&message, "This reverts commit %s.\n", one.hash)
	}
	revert := draft{tree: result.tree, parent: tip, message: message.String(), isSigned: l.repo.signs()}
	return l.repo.commit(ctx, revert)
}

// splitRest is a rest that was put in the folder, by what has become of each file.
type splitRest struct {
	// committed are the files that the branch has changed since, and uncommitted the others.
	committed, uncommitted differences
	// since is what the branch has changed since the landing.
	since differences
}

func (l *landing) splitRest(ctx context.Context, local core.Landing, tip string) (rest splitRest, err error) {
	if local.Rest == "" {
		return rest, nil
	}
	if rest.uncommitted, err = l.repo.differences(ctx, local.After, local.Rest); err != nil {
		return rest, err
	}
	rest.since, err = l.repo.differences(ctx, local.After, tip)
	rest.committed = differences{}
	for name, change := range rest.uncommitted {
		if _, isChanged := rest.since[name]; isChanged {
			rest.committed[name] = change
			delete(rest.uncommitted, name)
		}
	}
	return rest, err
}

func (l *landing) undoLocal(ctx context.Context, local core.Landing) error {
	branch, err := l.findBranch(ctx, local.Branch, l.isRepeat)
	if err != nil {
		return err
	}
	rest, err := l.splitRest(ctx, local, branch.tip)
	if err != nil {
		return err
	}
	if len(rest.uncommitted) > 0 && !branch.isIn(l.repo.checkout) {
		return l.notInFolder(branch)
	}
	after, err := l.repo.withFiles(ctx, local.After, rest.committed)
	if err != nil {
		return err
	}
	head, err := l.revert(ctx, local, after, branch.tip)
	if err != nil {
		return err
	}
	update := target{branch: branch, head: head, keep: head, landed: l.landed(), committed: map[string]entry{}}
	update.landed.Local = nil
	if update.index, err = l.repo.differences(ctx, branch.tip, head); err != nil {
		return err
	}
	update.folder = maps.Clone(update.index)
	for name, change := range rest.uncommitted {
		back := difference{from: change.to, to: change.from}
		if reverted, isReverted := update.index[name]; isReverted {
			back.to = reverted.to
		}
		update.folder[name], update.committed[name] = back, change.from
	}
	for name := range rest.committed {
		// The owner's commits to this file lack the rest. It must not stay in the folder unnoticed.
		if _, isReverted := update.index[name]; !isReverted && branch.isIn(l.repo.checkout) {
			now := rest.since[name].to
			update.folder[name], update.committed[name] = difference{now, now}, now
		}
	}
	return l.move(ctx, update)
}

// withFiles gives a commit that has the tree of another, with some files changed.
func (r *repository) withFiles(ctx context.Context, commit string, changes differences) (string, error) {
	if len(changes) == 0 {
		return commit, nil
	}
	dir, err := os.MkdirTemp("", "veglia-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	scratch := index{r.With("GIT_INDEX_FILE=" + filepath.Join(dir, "index")), len(commit)}
	if _, err := scratch.run(ctx, "", "read-tree", commit); err != nil {
		return "", err
	}
	var steps []indexStep
	for name, change := range changes {
		steps = append(steps, indexStep{Path: storedPath(name), New: indexEntry{entry: change.to}})
	}
	if err := scratch.write(ctx, steps); err != nil {
		return "", err
	}
	tree, err := scratch.run(ctx, "", "write-tree")
	if err != nil {
		return "", err
	}
	return r.holder(ctx, strings.TrimSpace(tree), commit)
}

// remoteUndo is the part of an undo that is on the remote and its forge.
type remoteUndo struct {
	remote
	reverts []push
	// toClose is set if the pull request is open.
	toClose forge.Forge
}

func (u *remoteUndo) prepare(ctx context.Context) error {
	landed := u.landed()
	if landed.Remote != nil {
		// A push of ours takes the place of the squad's own in Landed.
		landings, own := []core.Landing{*landed.Remote}, u.Order.Revision.Pushed
		if own != nil && (own.After != landed.Remote.After || own.Branch != landed.Remote.Branch) {
			landings = append(landings, *own)
		}
		for _, one := range landings {
			if err := u.addRevert(ctx, one); err != nil {
				return err
			}
		}
	}
	if landed.Proposal == nil {
		return nil
	}
	merged := landed.Proposal.Landing
	merged.Branch = u.Order.Revision.Branch
	if landed.Proposal.Number == 0 {
		if isMerged, err := u.isMerged(ctx, merged); err != nil || !isMerged {
			return err
		}
		return u.addRevert(ctx, merged)
	}
	service, err := u.Forge(u.url)
	if err != nil {
		return err
	}
	state, err := service.State(ctx, landed.Proposal.Number)
	switch {
	case err != nil:
		return err
	case state.IsMerged:
		return u.addRevert(ctx, merged)
	case state.IsOpen:
		u.toClose = service
	}
	return nil
}

// isMerged tells without a forge whether a branch has a proposal's commits or, after a squash, all of its edits.
func (u *remoteUndo) isMerged(ctx context.Context, proposal core.Landing) (bool, error) {
	tip, err := u.fetch(ctx, proposal.Branch)
	if err != nil || tip == "" {
		return false, err
	}
	if isThere, err := u.repo.contains(ctx, tip, proposal.After); err != nil || isThere {
		return isThere, err
	}
	result, err := u.repo.apply(ctx, proposal.Before, proposal.After, tip)
	return result.conflicts == nil && result.tree == u.repo.trees[tip], err
}

// addRevert readies the commit that takes a landing back, on top of an earlier one for the same branch.
func (u *remoteUndo) addRevert(ctx context.Context, landing core.Landing) (err error) {
	i := slices.IndexFunc(u.reverts, func(p push) bool { return p.Branch == landing.Branch })
	if i < 0 {
		tip, err := u.fetch(ctx, landing.Branch)
		if err != nil || tip == "" {
			return err
		}
		i, u.reverts = len(u.reverts), append(u.reverts, push{Branch: landing.Branch, From: tip, To: tip})
	}
	landing.Branch, landing.Before = u.name+"/"+landing.Branch, cmp.Or(landing.Before, u.Order.Revision.Base)
	u.reverts[i].To, err = u.revert(ctx, landing, landing.After, u.reverts[i].To)
	return err
}

func (u *remoteUndo) carryOut(ctx context.Context) error {
	landed := u.landed()
	reverts := slices.DeleteFunc(u.reverts, func(p push) bool { return p.From == p.To })
	for i, revert := range reverts {
		if i == len(reverts)-1 {
			landed.Remote = nil
			if u.toClose == nil {
				landed.Proposal = nil
			}
		}
		revert.Landed = landed
		if err := u.send(ctx, revert); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
	}
	proposal := u.Order.Landed.Proposal
	if proposal != nil && proposal.Number == 0 && len(reverts) == 0 {
		u.noteCloseYourself(*proposal)
	}
	if u.toClose == nil {
		return nil
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := u.toClose.Close(ctx, proposal.Number); err != nil {
		return err
	}
	u.reached("closed")
	// Someone may have merged it a moment before.
	state, err := u.toClose.State(ctx, proposal.Number)
	if err == nil && state.IsMerged {
		return errMoved
	}
	return err
}
