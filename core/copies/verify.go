package copies

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// OpenAt gives the job's copy for verify, with exactly the files of a commit. The commit is in the owner's repository
// or in the mirror. It waits while that copy is open.
func (s *Store) OpenAt(ctx context.Context, spec Spec, commit string) (*Copy, error) {
	from, below, err := findSource(spec.Dir)
	if err != nil {
		return nil, err
	}
	c := &Copy{store: s, spec: spec, below: below, folder: filepath.Join(s.jobFolder(spec.Job), verifySlot)}
	if c.unlock, err = s.locks.lock(ctx, "open "+c.folder); err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.inUse[c.folder] = &use{repository: from.Root, handles: 1}
	s.mu.Unlock()
	if err := c.withSlot(ctx, func(one *slot) error { return c.openAt(ctx, one, from, commit) }); err != nil {
		c.Close()
		return nil, failureToOpen(spec, err)
	}
	return c, nil
}

func (c *Copy) openAt(ctx context.Context, one *slot, repository source, commit string) error {
	if !git.IsHash(commit) {
		return errors.New("not the hash of a commit: " + strconv.Quote(commit))
	}
	from, err := repository.read(ctx, c.spec.Environ)
	if err != nil {
		return err
	}
	m := c.store.mirrorOf(from.Root, commit)
	if err := c.store.update(ctx, m, from, commit); err != nil {
		return err
	}
	if c.tree, err = m.git(c.spec.Environ).Line(ctx, "rev-parse", "--verify", commit+"^{commit}^{tree}"); err != nil {
		return err
	}
	// Without the record, the copy's branch only has another name.
	stored, _ := c.store.readRecord(c.spec.Change)
	revision := core.Revision{Repository: from.Root, Base: commit, Head: commit}
	for _, branch := range []string{stored.Content.Revision.Branch, c.spec.Settings.Branch, from.checkedOut} {
		if revision.Branch == "" && git.IsRefName(branch) {
			revision.Branch, revision.Remote = branch, from.remoteOf(branch)
		}
	}
	wanted := order{spec: c.spec, from: from, below: c.below, start: content{Revision: revision}}
	if err := one.build(ctx, wanted); err != nil {
		return err
	}
	c.describe(one)
	return one.save()
}
