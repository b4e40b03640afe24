// Package checkout works out what a run did to its git checkout, which other runs and the owner
// may be using at the same time. A run is credited only with what happened during one of its own
// actions, and what could as well be someone else's is marked as unsure.
package checkout

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// Checkouts knows which runs of one machine share a checkout. The zero value is ready.
type Checkouts struct {
	// mu also guards the rivals and spans of every watch.
	mu   sync.Mutex
	live []*Watch
}

// Watch follows one run in its checkout.
type Watch struct {
	all   *Checkouts
	repo  *git.Repo
	start snapshot
	// notesFile is written by Veglia or in its place, and is nobody's unfinished work.
	notesFile string

	// rivals are the other runs that have been in the checkout during this one.
	rivals []*Watch
	spans  []*Span
	// lastSeen is the last moment at which the run was known to be between two actions.
	lastSeen moment
}

// snapshot is the checkout as a run found it.
type snapshot struct {
	moment
	head        string
	uncommitted map[string]fingerprint
	unpushed    []string
}

// Watch begins to follow a run that works in dir. It fails with git.ErrNoRepository outside a
// checkout. Each watch must be ended with Facts.
func (c *Checkouts) Watch(ctx context.Context, dir, notesFile string) (*Watch, error) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil, err
	}
	w := &Watch{all: c, repo: repo}
	w.notesFile, _ = w.nameOf(dir, notesFile)
	w.start.moment, w.lastSeen = w.now(), w.now()
	if w.start.head, _, err = repo.Head(ctx); err != nil {
		return nil, err
	}
	if w.start.uncommitted, err = w.uncommitted(ctx); err != nil {
		return nil, err
	}
	if w.start.unpushed, err = repo.Unpushed(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range c.live {
		if other.repo.Root == repo.Root {
			w.rivals, other.rivals = append(w.rivals, other), append(other.rivals, w)
		}
	}
	c.live = append(c.live, w)
	return w, nil
}

// Facts ends the watch. Call it once none of the run's processes is left.
func (w *Watch) Facts(ctx context.Context) (facts core.GitFacts, err error) {
	seen := w.end()
	head, branch, err := w.repo.Head(ctx)
	if facts.Head, facts.Branch = w.start.head, branch; err != nil || len(seen.own) == 0 {
		return facts, err
	}
	if facts.Commits, err = w.commitsMade(ctx, seen, head); err != nil {
		return facts, err
	}
	if facts.AlsoPushed, err = w.earlierCommitsPushed(ctx, seen); err != nil {
		return facts, err
	}
	files, err := w.uncommitted(ctx)
	if err != nil {
		return facts, err
	}
	facts.Modified, facts.Unsure = w.leftModified(files, seen)
	facts.Cleared = w.cleared(files)
	return facts, nil
}

// evidence is what the run and its rivals were doing, and when.
type evidence struct {
	own, rivals []Span
	notesFiles  []string
}

func (w *Watch) end() evidence {
	now := w.now()
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	seen := evidence{notesFiles: []string{w.notesFile}}
	for _, span := range w.spans {
		w.close(span, now)
		seen.own = append(seen.own, *span)
	}
	for _, rival := range w.rivals {
		seen.notesFiles = append(seen.notesFiles, rival.notesFile)
		for _, span := range rival.spans {
			if ended := span.until(now); ended.to.time.After(w.start.time) {
				seen.rivals = append(seen.rivals, ended)
			}
		}
	}
	w.rivals = nil
	w.all.live = slices.DeleteFunc(w.all.live, func(other *Watch) bool { return other == w })
	return seen
}
