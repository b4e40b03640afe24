// Package checkout works out what a run did to its git checkout, which other runs and the owner
// may be using at the same time. A run is credited only with what happened during one of its own
// actions, and what could as well be someone else's is marked as unsure.
package checkout

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// Checkouts knows which runs of one machine share a checkout. The zero value is ready.
type Checkouts struct {
	// mu also guards the others and spans of every Watch.
	mu   sync.Mutex
	live []*Watch
}

// Watch follows one run in its checkout.
type Watch struct {
	all   *Checkouts
	repo  *git.Repo
	start snapshot
	// notesFile is the run's notes file, as git names it. It is never listed as uncommitted work.
	notesFile string

	// others are the other runs that have used the checkout during this one.
	others []*Watch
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
			w.others, other.others = append(w.others, other), append(other.others, w)
		}
	}
	c.live = append(c.live, w)
	return w, nil
}

// Facts ends the watch. Call it once none of the run's processes is left.
func (w *Watch) Facts(ctx context.Context) (facts core.GitFacts, err error) {
	seen := w.end()
	head, branch, err := w.repo.Head(ctx)
	facts.Head, facts.Branch = w.start.head, branch
	if err != nil || len(seen.own) == 0 {
		return facts, err
	}
	made, err := w.commitsMade(ctx, seen, head)
	if err != nil {
		return facts, err
	}
	facts.Commits = newest(made)
	for _, commit := range made[:len(made)-len(facts.Commits)] {
		facts.EarlierCommits++
		if commit.Unpushed {
			facts.EarlierUnpushed++
		}
	}
	if facts.AlsoPushed, err = w.earlierCommitsPushed(ctx, seen); err != nil {
		return facts, err
	}
	files, err := w.uncommitted(ctx)
	if err != nil {
		return facts, err
	}
	w.addFiles(&facts, files, seen)
	return facts, nil
}

// OthersWork lists the files that were uncommitted when the run began. Once another run has used the checkout, any file
// may be that one's work, and known is false.
func (w *Watch) OthersWork() (names []string, known bool) {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	return slices.Collect(maps.Keys(w.start.uncommitted)), len(w.others) == 0
}

// activity is what the run and the others in its checkout were doing, and when.
type activity struct {
	own, others []Span
	notesFiles  []string
}

// end closes the run's open spans, and takes it off the list of live runs.
func (w *Watch) end() activity {
	now := w.now()
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	seen := activity{notesFiles: []string{w.notesFile}}
	for _, span := range w.spans {
		w.close(span, now)
		seen.own = append(seen.own, *span)
	}
	for _, other := range w.others {
		seen.notesFiles = append(seen.notesFiles, other.notesFile)
		for _, span := range other.spans {
			ended := span.until(now)
			if ended.to.time.After(w.start.time) {
				seen.others = append(seen.others, ended)
			}
		}
	}
	w.others = nil
	w.all.live = slices.DeleteFunc(w.all.live, func(other *Watch) bool { return other == w })
	return seen
}
