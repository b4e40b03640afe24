package copies

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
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

func (s *Store) readRecord(id core.ChangeID) (record, bool) { return load[record](s.recordPath(id)) }

// editRecord stores a record as edit leaves it, unless that fails. A change that has none gets an empty one.
func (s *Store) editRecord(ctx context.Context, id core.ChangeID, edit func(*record) error) error {
	return s.locks.with(ctx, s.recordPath(id), func() error {
		stored, _ := s.readRecord(id)
		stored.ID = id
		if err := edit(&stored); err != nil {
			return err
		}
		if err := save(s.recordPath(id), stored); err != nil {
			return err
		}
		disk.SyncFolders(s.path("changes"))
		return nil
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
				troubles = append(troubles, core.Say("copies.not_handed_over").With("Dir", one.Source.Root).Because(err))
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

// setAside renames whatever is left under the id of a change that only now begins. A store that was lost or restored
// gives out the same ids again.
func (s *Store) setAside(ctx context.Context, environ []string, id core.ChangeID, in snapshot) error {
	earlier, found := s.readRecord(id)
	var failed error
	for _, one := range earlier.Content.Held {
		// The refs in the owner's repository are not touched if it is another one, or gone.
		if _, err := os.Stat(string(one.Mirror)); err == nil {
			failed = errors.Join(failed, s.locks.with(ctx, string(one.Mirror), func() error {
				return one.Mirror.setRefs(ctx, environ, renamedAside(id, one.Refs))
			}))
		}
	}
	failed = errors.Join(failed, setRefs(ctx, in.git(environ), in.CommonDir, renamedAside(id, in.changes)))
	if failed != nil || !found {
		return failed
	}
	if info, err := os.Stat(s.leftFolder(id)); err == nil {
		if err := os.Rename(s.leftFolder(id), s.leftFolder(id)+info.ModTime().Format("-20060102-150405")); err != nil {
			return err
		}
	}
	return os.Remove(s.recordPath(id))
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
func (s *Store) adopt(ctx context.Context, environ []string, r *record, revision core.Revision) error {
	from, err := sourceAt(revision.Repository).read(ctx, environ)
	if err != nil {
		return err
	}
	m := s.mirrorOf(from.Root, revision.Head)
	if err := s.update(ctx, m, from, revision.Head); err != nil {
		return err
	}
	revision.Ref = refOf(r.ID)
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

// findLost rebuilds the record of a change from its refs in the owner's repository, after the store's folder was lost.
func (s *Store) findLost(ctx context.Context, spec Spec, from snapshot) error {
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
	return s.editRecord(ctx, spec.Change, func(r *record) error { return s.adopt(ctx, spec.Environ, r, revision) })
}

// slotOf is the folder of the slot that last held a change, or "".
func (s *Store) slotOf(r record) string {
	if r.Slot == "" {
		return ""
	}
	return s.path(filepath.FromSlash(r.Slot))
}
