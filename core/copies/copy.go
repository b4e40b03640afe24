package copies

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

var errNoChange = errors.New("the copy holds no change")

// Copy is one run's hold on a private copy.
type Copy struct {
	store *Store
	spec  Spec
	// folder is the slot's, and below the job's folder as a path from the copy's top.
	folder, below string

	place        core.CopyPlace
	branch, tree string
	// head is the commit that the run found.
	head  string
	isNew bool

	// unlock, if set, lets the next user in.
	unlock  func()
	closing sync.Once

	mu       sync.Mutex
	troubles []core.Phrase
}

// Kept is what a run left.
type Kept struct {
	Revision core.Revision
	// Facts has the commits of this run alone.
	Facts core.GitFacts
}

func (c *Copy) describe(one *slot) {
	top, revision := one.Parts[0], one.Start.Revision
	c.place = core.CopyPlace{
		Root: one.root(), Original: top.Source.Root, Mirror: string(top.Mirror), Base: revision.Base,
	}
	c.branch, c.isNew = revision.Branch, one.Setup != setupDone
	c.head = cmp.Or(one.readHead(), top.Head)
}

// Dir is the job's folder in the copy.
func (c *Copy) Dir() string { return filepath.Join(c.place.Root, filepath.FromSlash(c.below)) }

// Place says where the copy is.
func (c *Copy) Place() core.CopyPlace { return c.place }

// Branch is where the change lands.
func (c *Copy) Branch() string { return c.branch }

// Tree is the git tree of a copy that OpenAt gave.
func (c *Copy) Tree() string { return c.tree }

// Troubles are what has gone wrong without stopping the copy's use. Keep may add to them.
func (c *Copy) Troubles() []core.Phrase {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.troubles)
}

// Take brings a commit into the mirror, from a copy in which a run may be working. OpenAt can then be given it.
func (c *Copy) Take(ctx context.Context, commit string) error {
	if !git.IsHash(commit) {
		return errors.New("not the hash of a commit: " + strconv.Quote(commit))
	}
	return c.withSlot(ctx, func(one *slot) error { return one.take(ctx, commit) })
}

// Keep makes all that is in the copy the change's revision, durably. Call it once none of the run's processes is left.
func (c *Copy) Keep(ctx context.Context) (kept Kept, _ error) {
	var found outcome
	err := c.withSlot(ctx, func(one *slot) (err error) {
		if !one.holds(c.spec.Change) {
			return cmp.Or(one.unreadable, errNoChange)
		}
		c.store.mu.Lock()
		open := c.store.inUse[c.folder]
		isLast := open == nil || open.handles == 1
		c.store.mu.Unlock()
		found, err = one.keep(ctx, isLast)
		return err
	})
	if err != nil {
		return kept, err
	}
	kept.Facts = c.facts(found)
	kept.Revision, err = describe(ctx, c.spec, found.content)
	return kept, err
}

// Close gives the copy up. It stays on the disk as it is. It may be called more than once.
func (c *Copy) Close() {
	c.closing.Do(func() {
		c.store.mu.Lock()
		open := c.store.inUse[c.folder]
		if open.handles--; open.handles == 0 {
			delete(c.store.inUse, c.folder)
		}
		c.store.mu.Unlock()
		if c.unlock != nil {
			c.unlock()
		}
	})
}

func (c *Copy) withSlot(ctx context.Context, work func(*slot) error) error {
	return c.store.locks.with(ctx, c.folder, func() error {
		one := c.store.slotAt(c.folder, c.spec.Environ)
		one.troubles = c.Troubles()
		err := work(one)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.troubles = one.troubles
		return err
	})
}
