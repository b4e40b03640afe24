package copies

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// use is a slot that is open. The store's mutex guards it.
type use struct {
	change core.ChangeID
	// repository is the top of the owner's checkout.
	repository string
	handles    int
}

// Open gives a change its copy, which must be closed. If the copy last held the same revision, it is as it was left.
// Otherwise what it holds is kept, if that has not happened, and it is built anew.
func (s *Store) Open(ctx context.Context, spec Spec) (*Copy, error) {
	from, below, err := findSource(spec.Dir)
	if err != nil {
		return nil, err
	}
	if from.holdsHome(spec.Environ) {
		return nil, ErrInPlace
	}
	unlock, err := s.locks.lock(ctx, "open "+spec.Change.String())
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := &Copy{store: s, spec: spec, below: below}
	stored, _ := s.readRecord(spec.Change)
	isShared := s.reserve(c, from.Root, s.slotOf(stored))
	if isShared {
		err = c.withSlot(ctx, func(one *slot) error { return c.join(one, from) })
	} else {
		err = c.open(ctx, from)
	}
	if err != nil {
		c.Close()
		return nil, failureToOpen(spec, err)
	}
	return c, nil
}

func failureToOpen(spec Spec, err error) error {
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Said, "not a git repository") {
		return ErrInPlace
	}
	if _, isPhrase := errors.AsType[core.Phrase](err); isPhrase || errors.Is(err, ErrInPlace) {
		return err
	}
	return errors.Join(core.Say("copies.not_opened").With("Dir", spec.Dir).Because(err), err)
}

// reserve chooses a copy's slot: the one in which its change is open, or else the first of the job's that is free.
func (s *Store) reserve(c *Copy, repository, last string) (isShared bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for folder, open := range s.inUse {
		if open.change == c.spec.Change && open.change != 0 {
			c.folder = folder
			open.handles++
			return true
		}
	}
	job := s.jobFolder(c.spec.Job)
	c.folder = filepath.Join(job, "work")
	if last != "" && !c.spec.Begins && (c.spec.Joins || filepath.Dir(last) == job) {
		c.folder = last
	}
	for number := 2; s.inUse[c.folder] != nil; number++ {
		c.folder = filepath.Join(job, "work-"+strconv.Itoa(number))
	}
	s.inUse[c.folder] = &use{change: c.spec.Change, repository: repository, handles: 1}
	return false
}

// join uses a copy as it is.
func (c *Copy) join(one *slot, from source) error {
	if !one.holds(c.spec.Change) || one.Parts[0].Source.Root != from.Root {
		return ErrInPlace
	}
	if c.spec.Joins && !paths.Exists(filepath.Join(one.root(), c.below)) {
		return ErrInPlace
	}
	one.IsKept, one.Excluded = false, union(one.Excluded, from.pathsOf(c.spec.Exclude))
	c.describe(one)
	c.isNew = c.isNew && !c.spec.Joins
	return one.save()
}

func (c *Copy) open(ctx context.Context, repository source) error {
	s, spec := c.store, c.spec
	stored, isKnown := s.readRecord(spec.Change)
	if last := s.slotOf(stored); last != "" && (last != c.folder || spec.Begins) {
		if err := s.collect(ctx, spec.Environ, spec.Change, last); err != nil && !spec.Begins {
			return err
		}
	}
	return c.withSlot(ctx, func(one *slot) error {
		stored, isKnown = s.readRecord(spec.Change)
		if isKnown && !spec.Begins && one.isAsLeftFor(spec, stored) && one.Parts[0].Source.Root == repository.Root {
			return c.join(one, repository)
		}
		from, err := repository.read(ctx, spec.Environ)
		if err != nil {
			return err
		}
		if err := one.vacate(ctx); err != nil {
			return err
		}
		switch {
		case spec.Begins:
			err = s.setAside(ctx, spec.Environ, spec.Change, from)
		case !isKnown:
			err = s.findLost(ctx, spec, from)
		}
		if err != nil {
			return err
		}
		if err := one.fill(ctx, spec, from, c.below); err != nil {
			return err
		}
		c.describe(one)
		return nil
	})
}

// conflictOf is the conflict that a run must resolve, or nil.
func conflictOf(spec Spec, stored record) *core.Conflict {
	if spec.Conflict == nil || spec.Conflict.Marked == stored.Resolved {
		return nil
	}
	return spec.Conflict
}

// isAsLeftFor reports whether the copy can be used for a change without being built anew.
func (s *slot) isAsLeftFor(spec Spec, stored record) bool {
	if !s.holds(spec.Change) || s.Serial != stored.Serial || s.IsOutdated || s.AwaitsSetup || !paths.Exists(s.root()) {
		return false
	}
	if s.Generation != s.Parts[0].Mirror.generation() {
		return false
	}
	if spec.Joins {
		return true
	}
	wanted := conflictOf(spec, stored)
	isSameConflict := (wanted == nil) == (s.Conflict == nil) && (wanted == nil || wanted.Marked == s.Conflict.Marked)
	return isSameConflict && s.WithLogin == spec.WithLogin && s.readHead() != ""
}

// fill builds the copy for a change: at its revision, at its conflict, or at the tip of its branch.
func (s *slot) fill(ctx context.Context, spec Spec, from snapshot, below string) error {
	stored, _ := s.store.readRecord(spec.Change)
	start, conflict := stored.Content, conflictOf(spec, stored)
	isFresh := start.Revision.IsEmpty()
	if !isFresh && start.Revision.Repository != from.Root {
		return core.Say("copies.other_repository").With("Dir", from.Root).With("Earlier", start.Revision.Repository)
	}
	if isFresh {
		if start.Revision.Repository == from.Root && from.refs[branchRefs+start.Revision.Branch] != "" {
			spec.Settings.Branch = start.Revision.Branch
		}
		branch, err := from.findBranch(ctx, spec)
		if err != nil {
			return err
		}
		base, err := from.baseOf(ctx, spec, branch)
		if err != nil {
			return err
		}
		start = content{Revision: core.Revision{
			Repository: from.Root, Ref: refOf(spec.Change), Branch: branch, Remote: from.remoteOf(branch),
			Base: base, Head: base,
		}}
	}
	m := s.store.mirrorOf(from.Root, start.Revision.Head)
	if err := s.store.update(ctx, m, from, start.Revision.Head); err != nil {
		return err
	}
	if isFresh {
		stored.Content = start.withRefs(held{Source: from.source, Mirror: m}, nil)
	}
	start, conflict, err := s.atConflict(ctx, m, start, conflict)
	if err != nil {
		return err
	}
	spec.Exclude = slices.Concat(spec.Exclude, from.absolutePaths(stored.Excluded))
	order := order{spec: spec, from: from, below: below, start: start, needsTrackedDir: isFresh}
	if err := s.build(ctx, order); err != nil {
		return err
	}
	err = s.store.editRecord(ctx, spec.Change, func(r *record) error {
		relative, err := filepath.Rel(s.store.path(), s.folder)
		r.Slot, r.Excluded, r.Content = filepath.ToSlash(relative), s.Excluded, stored.Content
		r.Serial++
		s.Serial = r.Serial
		return err
	})
	if err != nil {
		return err
	}
	s.Change, s.Conflict = spec.Change, conflict
	return s.save()
}

// OpenAt gives the job's copy for verify, with exactly the files of a commit. The commit is in the owner's repository or
// in the mirror. It waits while that copy is open.
func (s *Store) OpenAt(ctx context.Context, spec Spec, commit string) (*Copy, error) {
	from, below, err := findSource(spec.Dir)
	if err != nil {
		return nil, err
	}
	c := &Copy{store: s, spec: spec, below: below, folder: filepath.Join(s.jobFolder(spec.Job), "verify")}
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
	if !isHash(commit) {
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
	stored, _ := c.store.readRecord(c.spec.Change)
	revision := core.Revision{Repository: from.Root, Base: commit, Head: commit}
	for _, branch := range []string{stored.Content.Revision.Branch, c.spec.Settings.Branch, from.checkedOut} {
		if revision.Branch == "" && !notABranch.MatchString(branch) {
			revision.Branch, revision.Remote = branch, from.remoteOf(branch)
		}
	}
	if err := one.build(ctx, order{spec: c.spec, from: from, below: c.below, start: content{Revision: revision}}); err != nil {
		return err
	}
	c.describe(one)
	return one.save()
}

// pathsOf gives those of some absolute paths that are below the top, as git names them.
func (s source) pathsOf(absolutes []string) (inside []string) {
	for _, one := range absolutes {
		if path, _ := s.pathOf(one); path != "" {
			inside = append(inside, path)
		}
	}
	return union(inside)
}

func (s source) absolutePaths(inside []string) (absolutes []string) {
	for _, path := range inside {
		absolutes = append(absolutes, filepath.Join(s.Root, path))
	}
	return absolutes
}

// union is sorted.
func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
