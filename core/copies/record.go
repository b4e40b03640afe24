package copies

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// record is what is stored of a change, apart from its refs.
type record struct {
	ID      core.ChangeID
	Content content
	// Slot is the last one that held the change, as a path from the store's folder.
	Slot string
	// Serial counts the times that Content was stored.
	Serial int
	// Excluded are those of Spec.Exclude, as paths from the repository's top.
	Excluded []string
	// Resolved is the Marked commit of the last conflict that was resolved.
	Resolved string
}

// content is a revision, with what it takes to build a copy of it.
type content struct {
	// Revision has no list of commits or files.
	Revision core.Revision
	// Own are the squad's commits between Base and Head, oldest first.
	Own []core.Commit
	// Held says what each repository holds for the change, by the path of its part.
	Held map[string]held
}

// held is what one repository and its mirror hold for a change.
type held struct {
	Source     source
	Mirror     mirror
	Head, Rest string
	Refs       refs
	// LFS are the large files that the change added, as paths in a store of them.
	LFS []string
}

func refOf(id core.ChangeID) string { return changeRefs + id.String() }

// isRefOf reports whether a ref is a change's own, or one of its other refs.
func isRefOf(id core.ChangeID, name string) bool {
	return name == refOf(id) || strings.HasPrefix(name, refOf(id)+"-")
}

// otherRefs are the refs of the top repository, without the change's own.
func (c content) otherRefs() refs {
	others := refs{}
	maps.Copy(others, c.Held[""].Refs)
	delete(others, c.Revision.Ref)
	return others
}

// withRefs gives the top repository these other refs, and the change's own unless the revision is empty.
func (c content) withRefs(top held, others refs) content {
	top.Head, top.Rest, top.Refs = c.Revision.Head, c.Revision.Rest, refs{}
	maps.Copy(top.Refs, others)
	if c.Revision.OtherRefs = others.names(); !c.Revision.IsEmpty() {
		top.Refs[c.Revision.Ref] = c.Revision.Tip()
	}
	all := map[string]held{}
	maps.Copy(all, c.Held)
	all[""] = top
	c.Held = all
	return c
}

func (s *Store) recordPath(id core.ChangeID) string { return s.path("changes", id.String()) }

// leftFolder holds what could not be part of a change.
func (s *Store) leftFolder(id core.ChangeID) string { return s.recordPath(id) + ".left" }

// isKnown is false for the record of a change that has none.
func (r record) isKnown() bool { return r.ID != 0 }

// readRecord takes a damaged record for a missing one. The change's refs and its copy can stand in for either.
func (s *Store) readRecord(id core.ChangeID) (record, error) {
	stored, err := load[record](s.recordPath(id))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
		return record{}, nil
	}
	return stored, err
}

// editRecord stores a record as edit leaves it, unless that fails. A change that has none gets an empty one.
func (s *Store) editRecord(ctx context.Context, id core.ChangeID, edit func(*record) error) error {
	return s.locks.with(ctx, s.recordPath(id), func() error {
		stored, err := s.readRecord(id)
		if err != nil {
			return err
		}
		if err := edit(&stored); err != nil {
			return err
		}
		stored.ID = id
		return save(s.recordPath(id), stored)
	})
}

// hold makes next the record's content, and sets the refs to match. The change is safe once the mirror has it, so what
// fails in the owner's repository is only a trouble.
func (s *Store) hold(ctx context.Context, environ []string, r *record, next content) (troubles []core.Phrase, _ error) {
	all := maps.Clone(r.Content.Held)
	if all == nil {
		all = map[string]held{}
	}
	maps.Copy(all, next.Held)
	for path, one := range all {
		wanted := refs{}
		for name := range r.Content.Held[path].Refs {
			wanted[name] = ""
		}
		if maps.Copy(wanted, next.Held[path].Refs); len(wanted) == 0 {
			continue
		}
		err := s.locks.with(ctx, string(one.Mirror), func() error {
			if err := one.Mirror.setRefs(ctx, environ, wanted); err != nil {
				return err
			}
			err := next.Held[path].handOverLarge(ctx, environ)
			if err := errors.Join(err, one.Mirror.handOver(ctx, environ, one.Source, wanted)); err != nil {
				troubles = append(troubles,
					core.Say("copies.not_handed_over").With("Dir", one.Source.Root).Because(err))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	r.Content = next
	r.Serial++
	return troubles, nil
}

// contentOf makes the content of a revision whose commits are all the squad's. The mirror must have them.
func contentOf(ctx context.Context, repo git.Trusted, revision core.Revision) (content, error) {
	revision.Commits, revision.CommitCount, revision.Files, revision.FileCount = nil, 0, nil, 0
	revision.Added, revision.Removed, revision.Uncommitted = 0, 0, 0
	made := content{Revision: revision}
	commits, err := readLog(ctx, repo, revision.Head, revision.Base)
	for _, one := range commits {
		made.Own = append(made.Own, core.Commit{Hash: one.hash, Subject: one.subject})
	}
	return made, err
}

// adopt makes a revision that is in the owner's repository the content of a record. It keeps the record's other refs,
// and those of the revision that the owner's repository has.
func (s *Store) adopt(ctx context.Context, spec Spec, r *record, revision core.Revision) error {
	environ := spec.Environ
	from, err := sourceAt(revision.Repository).read(ctx, environ)
	if err != nil {
		return err
	}
	m := s.mirrorOf(from.Root, revision.Head)
	if err := s.update(ctx, m, from, revision.Head); err != nil {
		return err
	}
	revision.Ref = refOf(spec.Change)
	next, err := contentOf(ctx, m.git(environ), revision)
	if err != nil {
		return err
	}
	others := r.Content.otherRefs()
	for _, name := range revision.OtherRefs {
		if others[name] == "" && from.changes[name] != "" {
			others[name] = from.changes[name]
		}
	}
	next.Held = r.Content.Held
	next = next.withRefs(held{Source: from.source, Mirror: m, LFS: next.Held[""].LFS}, others)
	troubles, err := s.hold(ctx, environ, r, next)
	if len(troubles) > 0 {
		return troubles[0]
	}
	return err
}

// slotOf is the folder of the slot that last held a change, or "".
func (s *Store) slotOf(r record) string {
	if r.Slot == "" {
		return ""
	}
	return s.path(filepath.FromSlash(r.Slot))
}

// slotName is a slot as a record names it.
func (s *Store) slotName(folder string) string {
	return filepath.ToSlash(strings.TrimPrefix(folder, s.path()+string(filepath.Separator)))
}
