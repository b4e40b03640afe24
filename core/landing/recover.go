package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// recoverMove settles the move that a crash interrupted in the repository, whichever change it was for, and removes the
// locks and scratch files that were left.
func (l *landing) recoverMove(ctx context.Context) error {
	defer l.unlock()
	j := &journal{}
	found, err := load(l.journalPath(), j)
	if err != nil {
		return err
	}
	if found {
		if err := l.recoverJournal(ctx, j); err != nil {
			return err
		}
	}
	l.removeLeftovers(l.repo.commonDir)
	linked, _ := os.ReadDir(filepath.Join(l.repo.commonDir, "worktrees"))
	for _, one := range linked {
		gitDir := filepath.Join(l.repo.commonDir, "worktrees", one.Name())
		l.removeLeftovers(gitDir)
		if pointer, err := os.ReadFile(filepath.Join(gitDir, "gitdir")); err == nil {
			l.removeScratches(filepath.Dir(strings.TrimSpace(string(pointer))))
		}
	}
	l.removeScratches(l.repo.checkout.Root)
	return nil
}

func (q *Queues) removeLeftovers(gitDir string) {
	q.removeLock(gitDir)
	q.removeScratches(gitDir)
}

func (q *Queues) removeScratches(dir string) {
	inside, _ := os.ReadDir(dir)
	for _, one := range inside {
		if strings.HasPrefix(one.Name(), q.scratchName()) {
			os.RemoveAll(filepath.Join(dir, one.Name()))
		}
	}
}

func (l *landing) recoverJournal(ctx context.Context, j *journal) error {
	var saved record
	if _, err := load(l.recordPath(j.Record.Key.Change), &saved); err != nil {
		return err
	}
	if saved.Key == j.Record.Key && saved.Moves > j.Record.Moves {
		// Only the removal of the journal is missing.
		return os.Remove(l.journalPath())
	}
	l.clearRefLocks(ctx, j)
	if text, _ := os.ReadFile(lockPath(string(j.GitDir))); string(text) == l.lockText() {
		l.lock = &indexLock{git.Repo{Root: string(j.Folder.Root), GitDir: string(j.GitDir)}}
	}
	if l.lock != nil && l.finishMove(ctx, j) == nil {
		j.Record.Landed = &j.Landed
	} else if err := l.settle(ctx, j); err != nil {
		return err
	}
	if l.lock != nil {
		awaitCommands(ctx, string(j.Folder.Root), l.limits.abandoned)
	}
	return l.closeJournal(j)
}

// finishMove goes on with a move whose index has stayed locked since the crash. That is safer than taking it back: a
// file that the owner has edited meanwhile would keep a part of the change, and their next commit would take that.
func (l *landing) finishMove(ctx context.Context, j *journal) error {
	branch, err := l.findBranch(ctx, strings.TrimPrefix(j.Ref, "refs/heads/"), false)
	if err != nil || branch.tip != j.From || branch.checkout.GitDir != string(j.GitDir) {
		return cmp.Or(err, errMoved)
	}
	var done progress
	for i, step := range j.Files {
		finishExchange(j.Folder.path(string(step.Path)), j.Folder.slot(i))
		if displaced, err := j.Folder.read(j.Folder.slot(i)); err != nil {
			return err
		} else if displaced == step.New {
			break
		}
		done.files++
	}
	if done.hasIndex = !paths.Exists(j.draftPath()); done.hasIndex {
		// The draft is also gone if the move was being taken back.
		staged, err := l.indexAt(j, j.indexPath()).read(ctx)
		isOld := func(step indexStep) bool { return staged[string(step.Path)].entry != step.New.entry }
		if err != nil || slices.ContainsFunc(j.Index, isOld) {
			return cmp.Or(err, errMoved)
		}
	}
	return l.carryOut(ctx, branch, j, done)
}

// clearRefLocks waits for a git update-ref that outlived the crash. If that was killed too, it removes its locks: those
// that are as old as the journal, have no other commit in them than ours, and stay far longer than git keeps one.
func (l *landing) clearRefLocks(ctx context.Context, j *journal) {
	locks := []string{filepath.Join(l.repo.commonDir, j.Ref+".lock")}
	if j.GitDir != "" {
		locks = append(locks, filepath.Join(string(j.GitDir), "HEAD.lock"))
	}
	const clockStep, startLimit = 2 * time.Second, 10 * time.Second
	isGone := func(path string) bool {
		info, err := os.Stat(path)
		text, _ := os.ReadFile(path)
		return err != nil || !strings.HasPrefix(j.To+"\n", string(text)) ||
			info.ModTime().Before(j.Begun.Add(-clockStep)) || info.ModTime().After(j.Begun.Add(startLimit))
	}
	await(ctx, l.limits.abandoned, func() bool {
		locks = slices.DeleteFunc(locks, isGone)
		return len(locks) == 0
	})
	for _, path := range locks {
		os.Remove(path)
	}
}

// settle ends a move that did not run to its end. If the branch has moved, all else was done before. If not, the move
// is taken back, apart from the files that the owner has worked on since.
func (l *landing) settle(ctx context.Context, j *journal) error {
	if hasMoved, err := l.hasMoved(ctx, j); err != nil || hasMoved {
		j.Record.Landed = &j.Landed
		return err
	}
	if _, err := os.Stat(string(j.Folder.Scratch)); err != nil {
		// The branch was not checked out, or its work tree is gone.
		return nil
	}
	if err := l.lockIndex(ctx, git.Repo{Root: string(j.Folder.Root), GitDir: string(j.GitDir)}); err != nil {
		return err
	}
	taken, err := l.restoreIndex(ctx, j)
	if err != nil {
		return err
	}
	for i, step := range slices.Backward(j.Files) {
		if err := j.restoreFile(j.Folder.slot(i), step, taken[string(step.Path)]); err != nil {
			return err
		}
		l.reached("file restored")
	}
	return nil
}

func (l *landing) hasMoved(ctx context.Context, j *journal) (bool, error) {
	tip, err := l.repo.tipOf(ctx, j.Ref)
	if err != nil || tip == "" || j.From == j.To {
		return false, err
	}
	// The owner may have amended or dropped our commits since.
	reflog, err := l.repo.Output(ctx, "", "log", "--walk-reflogs", "--format=%H %gs", j.Ref, "--")
	if err != nil || strings.Contains(reflog, j.To+" "+j.Reflog+"\n") {
		return err == nil, err
	}
	// Git may have pruned a commit that never landed.
	if l.repo.readTrees(ctx, j.To) != nil {
		return false, nil
	}
	return l.repo.contains(ctx, tip, j.To)
}

// restoreIndex takes back our entries, and gives the paths that the owner has staged or committed since the move began.
func (l *landing) restoreIndex(ctx context.Context, j *journal) (map[string]bool, error) {
	_, err := os.Stat(j.draftPath())
	wasReplaced := errors.Is(err, fs.ErrNotExist)
	current := l.indexAt(j, j.indexPath())
	staged, err := current.read(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := current.Output(ctx, "", "diff-tree", "-r", "-z", "--name-only", j.From, "HEAD", "--")
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, name := range git.Fields(committed) {
		taken[name] = true
	}
	var back []indexStep
	for _, step := range j.Index {
		name := string(step.Path)
		if wasReplaced && !taken[name] && staged[name].entry == step.New.entry {
			back = append(back, indexStep{Path: step.Path, New: step.Old})
			staged[name] = step.Old
		}
	}
	for _, step := range j.Files {
		if name := string(step.Path); staged[name].entry != step.Staged {
			taken[name] = true
		}
	}
	if back == nil {
		return taken, nil
	}
	next, err := l.draftIndex(j, j.draftPath()+"-back")
	if err != nil {
		return nil, err
	}
	if err := next.write(ctx, back); err != nil {
		return nil, err
	}
	return taken, os.Rename(j.draftPath()+"-back", j.indexPath())
}

// restoreFile takes back one step, if it was taken and the owner has not worked on the file since.
func (j *journal) restoreFile(slot string, step fileStep, isTaken bool) error {
	f, name := j.Folder, string(step.Path)
	finishExchange(f.path(name), slot)
	if err := j.rescue(slot+aside, step); err != nil {
		return err
	}
	displaced, err := f.read(slot)
	if err != nil || displaced == step.New {
		return err
	}
	if !isTaken {
		if err = f.swap(name, slot, step.New, displaced); !errors.Is(err, errTouched) {
			return err
		}
	}
	if displaced == step.Old {
		j.Record.Left = append(j.Record.Left, leftFile{step.Path, step.Target})
	}
	return j.rescue(slot, step)
}

// rescue puts a displaced file beside its path, if it has work of the owner's that cannot go back there.
func (j *journal) rescue(slot string, step fileStep) error {
	found, err := j.Folder.read(slot)
	if err != nil || !found.exists() || found == step.Old || found == step.New {
		return err
	}
	name := fmt.Sprintf("%s.saved-%d", step.Path, j.Begun.Unix())
	if j.Folder.obstacle(name) != "" {
		name = filepath.Base(name)
	}
	j.Record.Troubles = append(j.Record.Troubles, core.Say("landing.rescued").With("Path", j.Folder.path(name)))
	return j.Folder.create(j.Folder.path(name), slot)
}

// noteLeftFiles tells the owner of the files that keep a part of a change which has not landed.
func (l *landing) noteLeftFiles() {
	var names []string
	for _, file := range l.record.Left {
		names = append(names, string(file.Path))
	}
	if names != nil {
		l.record.Troubles = append(l.record.Troubles, naming(core.Say("landing.left"), names))
	}
}
