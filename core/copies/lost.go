package copies

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// findLost rebuilds the missing record of a change from its refs, if it has any.
func (s *Store) findLost(ctx context.Context, spec Spec, from snapshot) error {
	if err := s.handOverAll(ctx, spec, &from); err != nil {
		return err
	}
	tip := from.changes[refOf(spec.Change)]
	if tip == "" {
		return nil
	}
	branch, err := from.findBranch(ctx, spec)
	if err != nil {
		return err
	}
	onto, err := from.baseOf(ctx, spec, branch)
	if err != nil {
		return err
	}
	repo := from.git(spec.Environ)
	revision := core.Revision{Repository: from.Root, Branch: branch, Remote: from.remoteOf(branch), Head: tip}
	revision.Doubt = core.Say("copies.record_lost")
	if revision.Base, err = repo.Line(ctx, "merge-base", onto, tip); err != nil {
		return err
	}
	commits, err := readLog(ctx, repo, tip, revision.Base)
	if err != nil {
		return err
	}
	if last := len(commits) - 1; last >= 0 && commits[last].subject == restSubject {
		revision.Head, revision.Rest = commits[last].parents[0], tip
	}
	revision.OtherRefs = slices.Collect(maps.Keys(from.changes.under(refOf(spec.Change) + "-")))
	return s.editRecord(ctx, spec.Change, func(r *record) error { return s.adopt(ctx, spec, r, revision) })
}

// handOverAll gives the owner's repository the refs that the mirror has for a change, since those are the newest.
func (s *Store) handOverAll(ctx context.Context, spec Spec, to *snapshot) error {
	m, hasRefs := s.mirrorFor(*to)
	if !hasRefs {
		return nil
	}
	return s.locks.with(ctx, string(m), func() error {
		wanted, err := m.refsOf(ctx, spec.Environ, spec.Change)
		if err != nil || len(wanted) == 0 {
			return err
		}
		maps.Copy(to.changes, wanted)
		return m.handOver(ctx, spec.Environ, to.source, wanted)
	})
}

// mirrorFor is the mirror of a checkout. One that has no refs has no mirror.
func (s *Store) mirrorFor(from snapshot) (_ mirror, hasRefs bool) {
	for _, hash := range from.refs {
		return s.mirrorOf(from.Root, hash), true
	}
	return "", false
}

// refsOf gives all refs of a change. A mirror that is missing has none.
func (m mirror) refsOf(ctx context.Context, environ []string, id core.ChangeID) (refs, error) {
	if !m.isWhole() {
		return nil, nil
	}
	listing, err := m.git(environ).Output(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)",
		refOf(id), refOf(id)+"-*")
	found := refs{}
	for line := range strings.Lines(listing) {
		hash, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		found[name] = hash
	}
	return found, err
}

// setAside renames whatever is left under the id of a change that only now begins. A store that was lost or restored
// gives out the same ids again.
func (s *Store) setAside(ctx context.Context, environ []string, id core.ChangeID, in snapshot) error {
	earlier, err := s.readRecord(id)
	if err != nil {
		return err
	}
	if earlier.isKnown() {
		// What a crash left of the earlier change may have been kept only now.
		if in, err = in.readRefs(ctx, environ); err != nil {
			return err
		}
	}
	var mirrors []mirror
	if m, hasRefs := s.mirrorFor(in); hasRefs {
		mirrors = append(mirrors, m)
	}
	for _, one := range earlier.Content.Held {
		mirrors = append(mirrors, one.Mirror)
	}
	for _, m := range mirrors {
		if err := s.setRefsAside(ctx, environ, id, m); err != nil {
			return err
		}
	}
	// The refs in another repository of the owner's are in nobody's way.
	if err := setRefs(ctx, in.git(environ), in.CommonDir, renamedAside(id, in.changes)); err != nil {
		return err
	}
	if info, err := os.Stat(s.leftFolder(id)); err == nil {
		if err := os.Rename(s.leftFolder(id), s.leftFolder(id)+info.ModTime().Format(timeInName)); err != nil {
			return err
		}
	}
	return disk.RemovePath(s.recordPath(id))
}

// setRefsAside renames the refs that a mirror has for a change, so that they are not overwritten.
func (s *Store) setRefsAside(ctx context.Context, environ []string, id core.ChangeID, m mirror) error {
	return s.locks.with(ctx, string(m), func() error {
		present, err := m.refsOf(ctx, environ, id)
		if err != nil || len(present) == 0 {
			return err
		}
		return m.setRefs(ctx, environ, renamedAside(id, present))
	})
}

func renamedAside(id core.ChangeID, present refs) refs {
	renamed := refs{}
	for name, hash := range present {
		if isRefOf(id, name) {
			renamed[name], renamed[changeRefs+"earlier/"+strings.TrimPrefix(name, changeRefs)+"-"+hash[:8]] = "", hash
		}
	}
	return renamed
}

// beginRecord stands in for a missing record with what the copy was given. The refs that the record named are set
// aside, since the copy may lack their commits.
func (k *keeping) beginRecord(ctx context.Context, r *record) error {
	top := k.Parts[0]
	r.Slot, r.Content = k.store.slotName(k.folder), k.Start
	r.Content.Revision.Doubt = core.Say("copies.record_lost")
	k.doubt(r.Content.Revision.Doubt)
	others := r.Content.otherRefs()
	r.Content = r.Content.withRefs(held{Source: top.Source, Mirror: top.Mirror, LFS: k.Start.Held[""].LFS}, others)
	for _, one := range k.Parts {
		if err := k.store.setRefsAside(ctx, k.environ, k.Change, one.Mirror); err != nil {
			return err
		}
	}
	return nil
}
