package copies

import (
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// fill builds the copy for a change: at its revision, at its conflict, or at the tip of its branch.
func (s *slot) fill(ctx context.Context, spec Spec, from snapshot, below string) error {
	stored, err := s.store.readRecord(spec.Change)
	if err != nil {
		return err
	}
	current := stored.Content
	isFresh := current.Revision.IsEmpty()
	if isFresh {
		if current, err = s.store.freshContent(ctx, spec, &from, current.Revision); err != nil {
			return err
		}
	}
	if earlier := current.Revision.Repository; earlier != from.Root {
		return core.Say("copies.other_repository").With("Dir", from.Root).With("Earlier", earlier)
	}
	m := s.store.mirrorOf(from.Root, current.Revision.Head)
	if err := s.store.update(ctx, m, from, current.Revision.Head); err != nil {
		return err
	}
	start, conflict, err := s.atConflict(ctx, m, current, conflictOf(spec, stored))
	if err != nil {
		return err
	}
	spec.Exclude = slices.Concat(spec.Exclude, from.absolutePaths(stored.Excluded))
	wanted := order{spec: spec, from: from, below: below, start: start, needsTrackedDir: isFresh}
	if err := s.build(ctx, wanted); err != nil {
		return err
	}
	err = s.store.editRecord(ctx, spec.Change, func(r *record) error {
		r.Slot, r.Excluded, r.Content = s.store.slotName(s.folder), s.Excluded, current
		r.Serial++
		s.Serial = r.Serial
		return nil
	})
	if err != nil {
		return err
	}
	s.Change, s.Conflict = spec.Change, conflict
	return s.save()
}

// freshContent is that of a change with no work yet. It stays on the branch of an earlier, empty revision.
func (s *Store) freshContent(ctx context.Context, spec Spec, from *snapshot, earlier core.Revision) (content, error) {
	if earlier.Repository == from.Root && from.refs[branchRefs+earlier.Branch] != "" {
		spec.Settings.Branch = earlier.Branch
	}
	branch, err := from.findBranch(ctx, spec)
	if err != nil {
		return content{}, err
	}
	base, err := from.baseOf(ctx, spec, branch)
	if err != nil {
		return content{}, err
	}
	fresh := content{Revision: core.Revision{
		Repository: from.Root, Ref: refOf(spec.Change), Branch: branch, Remote: from.remoteOf(branch),
		Base: base, Head: base,
	}}
	return fresh.withRefs(held{Source: from.source, Mirror: s.mirrorOf(from.Root, base)}, nil), nil
}
