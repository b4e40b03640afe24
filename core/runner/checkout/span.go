package checkout

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// moment is an instant, with the position that the reflog had then.
type moment struct {
	time time.Time
	mark git.Mark
}

// now uses the wall clock, because its result is compared with the times of files.
func (w *Watch) now() moment { return moment{time.Now().Round(0), w.repo.Mark()} }

// Span is one action that may change the checkout, from its start to its end.
type Span struct {
	from, to moment
	// fileTool says that the action runs no program, and so changes no file but those in edits.
	edits    []string
	fileTool bool
	// commits and pushes say that the policy saw a git call that commits in this checkout, or pushes.
	commits, pushes bool
	// commitFolders are the folders in which its git calls may commit. moves is what happened during the action
	// in those that are other worktrees.
	commitFolders []commitFolder
	moves         []git.Move
}

// Begin notes that an action which is not a read is about to start. It starts no process.
func (w *Watch) Begin(action core.Action) *Span { return w.open(action, false) }

// BeginLate is Begin for an action that the agent took without asking, and which may be over already. Its span
// starts when the run's last action finished.
func (w *Watch) BeginLate(action core.Action) *Span { return w.open(action, true) }

// Finish notes that an action has ended. One that is never finished lasts as long as the run.
func (w *Watch) Finish(span *Span) {
	now := w.now()
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.close(span, now)
	w.lastSeen = now
}

func (w *Watch) close(span *Span, now moment) {
	if span.to.time.IsZero() {
		span.to, span.moves = now, w.movesInOtherWorktrees(span.commitFolders)
	}
}

func (w *Watch) open(action core.Action, late bool) *Span {
	span := &Span{from: w.now()}
	span.fileTool = action.Command == "" && (len(action.Paths) > 0 || action.URL != "")
	for _, path := range action.Paths {
		if name, inside := w.nameOf(action.Dir, path); inside && action.Tool != core.ToolRead {
			span.edits = append(span.edits, name)
		}
	}
	for _, call := range policy.GitCalls(action) {
		span.pushes = span.pushes || call.Subcommand == "push"
		if makesCommits(call.Subcommand) {
			folder := commitFolderAt(cmp.Or(call.Dir, w.repo.Root))
			span.commitFolders = append(span.commitFolders, folder)
			span.commits = span.commits || folder.root == w.repo.Root
		}
	}
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	if late {
		span.from = w.lastSeen
	}
	w.spans = append(w.spans, span)
	return span
}

func makesCommits(subcommand string) bool {
	return slices.Contains([]string{"commit", "merge", "pull", "cherry-pick", "revert", "am", "rebase"}, subcommand)
}

// nameOf gives a path as git names it, and whether it is in the checkout.
func (w *Watch) nameOf(dir, path string) (name string, inside bool) {
	if path == "" {
		return "", false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	name, inside = paths.ResolvedBelow(w.repo.Root, path)
	return filepath.ToSlash(name), inside
}
