package copies

import (
	"context"
	"errors"
	"maps"
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Replace makes a replay, whose commits are in the owner's repository, the change's revision. rest may be empty. The
// change's next copy begins with it.
func (s *Store) Replace(
	ctx context.Context, spec Spec, old core.Revision, base, head, rest string,
) (core.Revision, error) {
	revision := old
	revision.Base, revision.Head, revision.Rest, revision.Pushed = base, head, rest, nil
	var replaced content
	err := s.editRecord(ctx, spec.Change, func(r *record) error {
		err := s.adopt(ctx, spec, r, revision)
		replaced = r.Content
		return err
	})
	if err != nil {
		return old, err
	}
	return describe(ctx, spec, replaced)
}

// Restore puts a revision's objects and refs back in the owner's repository, if they are gone. A ref that is there
// stays as it is.
func (s *Store) Restore(ctx context.Context, environ []string, id core.ChangeID, revision core.Revision) error {
	if revision.IsEmpty() {
		return nil
	}
	// The revision names its own commits, so it can be restored without its record.
	stored, _ := s.readRecord(id)
	all, topRefs := map[string]held{}, refs{}
	if stored.Content.Revision.Tip() == revision.Tip() {
		maps.Copy(all, stored.Content.Held)
		topRefs = stored.Content.otherRefs()
	}
	topRefs[refOf(id)] = revision.Tip()
	all[""] = held{
		Source: sourceAt(revision.Repository), Mirror: s.mirrorOf(revision.Repository, revision.Head),
		Refs: topRefs, LFS: all[""].LFS,
	}
	for path, one := range all {
		// A submodule that the owner has removed does not keep the change from landing.
		if err := s.restore(ctx, environ, one); err != nil && path == "" {
			return core.Say("copies.gone").With("Dir", revision.Repository).Because(err)
		}
	}
	return nil
}

func (s *Store) restore(ctx context.Context, environ []string, one held) error {
	now, err := one.Source.readRefs(ctx, environ)
	if err != nil {
		return err
	}
	missing, differing := refs{}, refs{}
	for name, hash := range one.Refs {
		if now.changes[name] == "" {
			missing[name] = hash
		}
		if now.changes[name] != hash {
			differing[name] = hash
		}
	}
	if len(differing) == 0 {
		return one.handOverLarge(ctx, environ)
	}
	return s.locks.with(ctx, string(one.Mirror), func() error {
		tips := differing.hashes()
		if err := one.Mirror.create(one.Source, tips[0]); err != nil {
			return err
		}
		if err := errors.Join(one.Mirror.sendTo(ctx, environ, now, tips), one.handOverLarge(ctx, environ)); err != nil {
			return err
		}
		return setRefs(ctx, one.Source.git(environ), one.Source.CommonDir, missing)
	})
}

// Forget removes all that is held for a change. It may be called again.
func (s *Store) Forget(ctx context.Context, environ []string, id core.ChangeID, revision core.Revision) error {
	return s.locks.with(ctx, s.recordPath(id), func() error {
		// Without the record, the revision names the refs of the top repository.
		stored, _ := s.readRecord(id)
		all := map[string]held{}
		maps.Copy(all, stored.Content.Held)
		if revision.Repository != "" {
			top := held{Source: sourceAt(revision.Repository), Mirror: s.mirrorOf(revision.Repository, revision.Head)}
			top.Refs = refs{refOf(id): ""}
			maps.Copy(top.Refs, all[""].Refs)
			for _, name := range revision.OtherRefs {
				top.Refs[name] = ""
			}
			all[""] = top
		}
		for _, one := range all {
			if err := s.forget(ctx, environ, id, one); err != nil {
				return err
			}
		}
		return errors.Join(disk.RemovePath(s.leftFolder(id)), disk.RemovePath(s.recordPath(id)))
	})
}

func (s *Store) forget(ctx context.Context, environ []string, id core.ChangeID, one held) error {
	removed := refs{}
	for name := range one.Refs {
		if isRefOf(id, name) && git.IsRefName(name) {
			removed[name] = ""
		}
	}
	return s.locks.with(ctx, string(one.Mirror), func() (err error) {
		if one.Mirror.isWhole() {
			err = one.Mirror.setRefs(ctx, environ, removed)
		}
		if _, gone := os.Stat(one.Source.CommonDir); gone == nil && paths.Exists(one.Source.Root) {
			err = errors.Join(err, setRefs(ctx, one.Source.git(environ), one.Source.CommonDir, removed))
		}
		return err
	})
}
