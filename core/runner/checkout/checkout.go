// Package checkout works out what a run with no private copy did to the owner's checkout. The run is credited only
// with what happened during one of its own actions. Runs that use a checkout together are not told apart: what could
// as well be someone else's is marked as unsure.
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
	// mu also guards the fields of every Watch that change.
	mu   sync.Mutex
	live []*Watch
	// left has the uncommitted files that each job made by itself, so that its next run does not take them for the
	// owner's work.
	left map[jobInCheckout]map[string]fingerprint
}

type jobInCheckout struct{ job, root string }

// Watch follows one run in its checkout.
type Watch struct {
	all   *Checkouts
	repo  *git.Repo
	start snapshot
	job   string

	// isShared says that another run has used the checkout during this one.
	isShared bool
	// notesFiles are those of this run and then of those others, as git names them. They are never listed as work.
	notesFiles []string
	spans      []*Span
	// lastSeen is the last moment at which the run was known to be between two actions.
	lastSeen moment
}

// snapshot is the checkout as a run found it.
type snapshot struct {
	moment
	head, branch string
	uncommitted  map[string]fingerprint
	unpushed     []string
}

// Watch begins to follow a job's run that works in dir. It fails with git.ErrNoRepository outside a
// checkout. Each watch must be ended with Facts.
func (c *Checkouts) Watch(ctx context.Context, job, dir, notesFile string) (*Watch, error) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil, err
	}
	w := &Watch{all: c, repo: repo, job: job}
	notesName, _ := w.nameOf(dir, notesFile)
	w.notesFiles = []string{notesName}
	w.start.moment, w.lastSeen = w.now(), w.now()
	if w.start.head, w.start.branch, err = repo.Head(ctx); err != nil {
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
			w.isShared, w.notesFiles = true, append(w.notesFiles, other.notesFiles[0])
			other.isShared, other.notesFiles = true, append(other.notesFiles, notesName)
		}
	}
	c.live = append(c.live, w)
	return w, nil
}

// Facts ends the watch. Call it once none of the run's processes is left.
func (w *Watch) Facts(ctx context.Context) (facts core.GitFacts, err error) {
	w.end()
	head, branch, err := w.repo.Head(ctx)
	facts.Head, facts.Branch = w.start.head, branch
	if err != nil || len(w.spans) == 0 {
		return facts, err
	}
	if branch != w.start.branch {
		facts.LeftBranch = w.start.branch
	}
	made, err := w.commitsMade(ctx, head)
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
	if facts.AlsoPushed, err = w.earlierCommitsPushed(ctx); err != nil {
		return facts, err
	}
	files, err := w.uncommitted(ctx)
	if err != nil {
		return facts, err
	}
	w.addFiles(&facts, files)
	return facts, w.addTaken(ctx, &facts, made, files)
}

// OthersWork lists the files that were uncommitted when the run began. Once another run has used the checkout, any file
// may be that one's work, and known is false.
func (w *Watch) OthersWork() (names []string, known bool) {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	return slices.Collect(maps.Keys(w.start.uncommitted)), !w.isShared
}

// end closes the run's open spans, and takes it off the list of live runs. Nothing changes the watch after that.
func (w *Watch) end() {
	now := w.now()
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	for _, span := range w.spans {
		w.close(span, now)
	}
	w.all.live = slices.DeleteFunc(w.all.live, func(other *Watch) bool { return other == w })
}
