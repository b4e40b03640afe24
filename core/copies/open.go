package copies

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/veglia-bot/veglia/core"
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
	from, below, err := findCheckout(spec)
	if err != nil {
		return nil, err
	}
	unlock, err := s.locks.lock(ctx, "open "+spec.Change.String())
	if err != nil {
		return nil, err
	}
	defer unlock()
	c := &Copy{store: s, spec: spec, below: below}
	stored, err := s.readRecord(spec.Change)
	if err != nil {
		return nil, failureToOpen(spec, err)
	}
	isShared := s.reserve(c, from.Root, s.slotOf(stored))
	if isShared {
		err = c.withSlot(ctx, func(one *slot) error { return c.join(one, from) })
	} else {
		err = c.open(ctx, from, s.slotOf(stored))
	}
	if err != nil {
		c.Close()
		return nil, failureToOpen(spec, err)
	}
	return c, nil
}

func failureToOpen(spec Spec, err error) error {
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
	if !one.holds(c.spec.Change) {
		return cmp.Or(one.unreadable, errNoChange)
	}
	if earlier := one.Parts[0].Source.Root; earlier != from.Root {
		if c.spec.Joins {
			return ErrInPlace
		}
		return core.Say("copies.other_repository").With("Dir", from.Root).With("Earlier", earlier)
	}
	if c.spec.Joins && !paths.Exists(filepath.Join(one.root(), c.below)) {
		return ErrInPlace
	}
	one.IsKept, one.Excluded = false, union(one.Excluded, from.pathsOf(c.spec.Exclude))
	c.describe(one)
	c.isNew = c.isNew && !c.spec.Joins
	return one.save()
}

// open prepares a slot that no other run has open. last is the one that last held the change, or "".
func (c *Copy) open(ctx context.Context, repository source, last string) error {
	s, spec := c.store, c.spec
	isElsewhere := last != "" && last != c.folder
	if isElsewhere || last == "" && !spec.Begins {
		var err error
		// What cannot be kept of an earlier change with this id is moved aside when its slot is next used.
		if c.troubles, err = s.collect(ctx, spec); err != nil && !spec.Begins {
			return err
		}
	}
	return c.withSlot(ctx, func(one *slot) error {
		stored, err := s.readRecord(spec.Change)
		if err != nil {
			return err
		}
		if !spec.Begins && one.isAsLeftFor(spec, stored) && one.Parts[0].Source.Root == repository.Root {
			return c.join(one, repository)
		}
		from, err := repository.readTop(ctx, spec.Environ)
		if err != nil {
			return err
		}
		if err := one.vacate(ctx); err != nil {
			return err
		}
		switch {
		case spec.Begins:
			err = s.setAside(ctx, spec.Environ, spec.Change, from)
		case !stored.isKnown():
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
	if !s.holds(spec.Change) || s.store.slotOf(stored) != s.folder || s.Serial != stored.Serial || s.IsOutdated {
		return false
	}
	if s.Setup == setupAwaited || !paths.Exists(s.root()) || s.Generation != s.Parts[0].Mirror.generation() {
		return false
	}
	if spec.Joins {
		return true
	}
	wanted := conflictOf(spec, stored)
	isSameConflict := (wanted == nil) == (s.Conflict == nil) && (wanted == nil || wanted.Marked == s.Conflict.Marked)
	return isSameConflict && s.WithLogin == spec.WithLogin && s.readHead() != ""
}
