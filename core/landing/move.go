package landing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// target is where a local branch, its index and its folder are to go.
type target struct {
	branch localBranch
	head   string
	// keep is the commit whose tree the folder is to have.
	keep          string
	index, folder differences
	// committed is what the branch has at those paths where the folder is expected to have something else.
	committed map[string]entry
	// landed is where the change is afterwards.
	landed core.Landed
}

// journal is a move under way. A repository has at most one, which the next landing there settles after a crash.
type journal struct {
	Record record      `json:"record"`
	Landed core.Landed `json:"landed"`
	Begun  time.Time   `json:"begun"`

	Ref    string `json:"ref"`
	From   string `json:"from"`
	To     string `json:"to"`
	Reflog string `json:"reflog"`
	// Keep is the commit that a merge keeps a ref to.
	Keep string `json:"keep,omitempty"`

	// GitDir and the fields below it are zero if the branch is not checked out.
	GitDir storedPath  `json:"git_dir,omitempty"`
	Folder folder      `json:"folder,omitzero"`
	Files  []fileStep  `json:"files,omitempty"`
	Index  []indexStep `json:"index,omitempty"`
}

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (l *landing) journalPath() string {
	return filepath.Join(l.folder, "move-"+shortDigest(l.repo.commonDir)+".json")
}

// scratchName starts the name of all that we put in a repository for a while.
func (q *Queues) scratchName() string { return ".veglia-" + shortDigest(q.folder) + "-" }

// gitIn runs git in one of the repository's work trees.
func (l *landing) gitIn(root string) git.Trusted {
	repo := l.repo.Trusted
	repo.Dir = cmp.Or(root, repo.Dir)
	return repo
}

// move changes the branch, the index and the folder together, or none of them.
//
// The order is what makes it safe beside the owner's git. With the index and the branch locked, the files change, then
// the index, and last the branch. Git commit reads HEAD before the index, so one that sees our commit also sees our
// index. One that saw the old HEAD fails at a lock or at its own compare-and-swap, and leaves its work staged.
func (l *landing) move(ctx context.Context, t target) error {
	j := &journal{
		Landed: t.landed, Ref: t.branch.ref, From: t.branch.tip, To: t.head, Keep: t.keep,
		Reflog: fmt.Sprintf("veglia: %s change %s", l.Order.Action, l.Order.Change),
	}
	if t.branch.isCheckedOut() {
		if err := l.prepareFolder(ctx, t, j); err != nil {
			j.removeScratch()
			return err
		}
	}
	j.Record, j.Begun = l.record, time.Now()
	err := context.Cause(ctx)
	if err == nil {
		err = store(l.journalPath(), j)
	}
	if err != nil {
		j.removeScratch()
		return err
	}
	l.reached("recorded")
	ctx = context.WithoutCancel(ctx)
	if err = l.carryOut(ctx, t.branch, j, progress{}); err == nil {
		j.Record.Landed = &j.Landed
		l.noteSubmodules(t, j)
	} else if failure := l.settle(ctx, j); failure != nil {
		return core.Say("landing.not_recovered").Because(failure)
	}
	if l.lock != nil && len(j.Index) > 0 {
		// A command that read the old index must fail at our lock. If it got the lock, it would write that index back.
		awaitCommands(ctx, t.branch.checkout.Root, l.limits.abandoned)
	}
	l.unlock()
	l.reached("unlocked")
	failure := l.closeJournal(j)
	if l.record = j.Record; failure != nil {
		l.record.Troubles = append(l.record.Troubles, core.Say("landing.not_recorded").Because(failure))
	}
	if l.record.Landed == &j.Landed {
		return nil
	}
	return err
}

// prepareFolder locks the index, and readies the new index and files in a scratch folder.
func (l *landing) prepareFolder(ctx context.Context, t target, j *journal) error {
	// A filter may download a file.
	ctx, cancel := within(ctx, l.limits.push)
	defer cancel()
	checkout := t.branch.checkout
	if err := l.lockIndex(ctx, checkout); err != nil {
		return err
	}
	if err := l.checkBranch(ctx, t.branch); err != nil {
		return err
	}
	scratch, err := l.makeScratch(checkout)
	j.GitDir = storedPath(checkout.GitDir)
	j.Folder = folder{storedPath(checkout.Root), storedPath(scratch), len(t.head)}
	if err != nil {
		return err
	}
	next, err := l.draftIndex(j, j.draftPath())
	if err != nil {
		return err
	}
	p := planner{folder: j.Folder, repo: l.repo, git: l.gitIn(checkout.Root), target: t, left: l.record.Left}
	if p.staged, err = next.read(ctx); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{p.findOutside, p.plan, p.checkOut} {
		if err := step(ctx); err != nil {
			// A commit that the owner has just made looks like unfinished work.
			return cmp.Or(l.checkBranch(ctx, t.branch), err)
		}
	}
	j.Files, j.Index = p.fileSteps, p.indexSteps
	l.reached("prepared")
	return next.write(ctx, j.Index)
}

// checkBranch fails with errMoved if a branch is no longer at its tip.
func (l *landing) checkBranch(ctx context.Context, branch localBranch) error {
	tip, err := l.repo.tipOf(ctx, branch.ref)
	if err == nil && tip != branch.tip {
		return errMoved
	}
	return err
}

// makeScratch makes a folder that git does not see, and from which files can be renamed into the work tree.
func (l *landing) makeScratch(checkout git.Repo) (string, error) {
	if paths.Within(checkout.Root, checkout.GitDir) {
		return os.MkdirTemp(checkout.GitDir, l.scratchName())
	}
	// The git folder may be on another disk.
	scratch, err := os.MkdirTemp(checkout.Root, l.scratchName())
	if err != nil {
		return "", err
	}
	return scratch, os.WriteFile(filepath.Join(scratch, ".gitignore"), []byte("*\n"), 0o600)
}

func (j *journal) indexPath() string { return filepath.Join(string(j.GitDir), "index") }

// draftPath is the next index, until it is renamed into place.
func (j *journal) draftPath() string {
	return filepath.Join(string(j.GitDir), filepath.Base(string(j.Folder.Scratch))+".index")
}

func (l *landing) indexAt(j *journal, path string) index {
	return index{l.gitIn(string(j.Folder.Root)).With("GIT_INDEX_FILE=" + path), j.Folder.HashLength}
}

// draftIndex copies the index. The copy keeps its time, by which git knows the entries that it cannot trust.
func (l *landing) draftIndex(j *journal, path string) (index, error) {
	next := l.indexAt(j, path)
	os.Remove(path)
	// Git never writes into an index, but replaces it.
	if err := os.Link(j.indexPath(), path); err == nil || errors.Is(err, fs.ErrNotExist) {
		return next, nil
	}
	info, err := os.Stat(j.indexPath())
	if err != nil {
		return next, err
	}
	content, err := os.ReadFile(j.indexPath())
	if err != nil {
		return next, err
	}
	err = os.WriteFile(path, content, info.Mode())
	return next, cmp.Or(err, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

// progress is how far a move came before a crash.
type progress struct {
	files    int
	hasIndex bool
}

// carryOut takes the steps of a journal that are not done. After an error, the journal must be settled.
func (l *landing) carryOut(ctx context.Context, branch localBranch, j *journal, done progress) error {
	commands := fmt.Sprintf("update %s %s %s\n", j.Ref, j.To, j.From)
	if key := j.Record.Key; key.Action == core.ActionMerge {
		commands += fmt.Sprintf("update %s %s\n", l.keptRefOf(key.Change, keptMerged), j.Keep)
	}
	// In the work tree that has the branch, git also locks HEAD and writes its reflog.
	update, err := prepareRefs(ctx, l.gitIn(branch.checkout.Root), j.Reflog, commands)
	if err != nil {
		return cmp.Or(l.checkBranch(ctx, branch), err)
	}
	defer update.close()
	l.reached("branch locked")
	if now, err := l.repo.checkoutOf(ctx, branch); err != nil || now != branch.checkout {
		return cmp.Or(err, errMoved)
	}
	if err := l.replaceFiles(ctx, j, done); err != nil {
		return err
	}
	if len(j.Index) > 0 && !done.hasIndex {
		if err := os.Rename(j.draftPath(), j.indexPath()); err != nil {
			return err
		}
		l.reached("index replaced")
	}
	if err := update.commit(); err != nil {
		return err
	}
	l.reached("branch moved")
	return nil
}

func (l *landing) replaceFiles(ctx context.Context, j *journal, done progress) error {
	touched := func(step fileStep) error {
		return naming(core.Say("landing.clash").With("Dir", string(j.Folder.Root)), []string{string(step.Path)})
	}
	for i := done.files; i < len(j.Files); i++ {
		step := j.Files[i]
		if err := j.Folder.swap(string(step.Path), j.Folder.slot(i), step.Old, step.New); errors.Is(err, errTouched) {
			return touched(step)
		} else if err != nil {
			return err
		}
		l.reached("file replaced")
	}
	if len(j.Index) > 0 && !done.hasIndex {
		// This only notes the sizes and times of unchanged files. Without it, git diff-index takes ours for modified.
		ctx, cancel := within(ctx, l.limits.owner)
		defer cancel()
		next := l.indexAt(j, j.draftPath())
		_, _ = next.run(ctx, "", "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
	}
	// An editor that had opened a file just before it was displaced writes to the slot.
	for i, step := range j.Files {
		if step.Old.exists() && !j.Folder.holds(j.Folder.slot(i), step.Old) {
			return touched(step)
		}
	}
	return nil
}

// noteSubmodules tells the owner of the checked-out submodules whose commit has moved. As git merge does, a landing
// leaves their files alone.
func (l *landing) noteSubmodules(t target, j *journal) {
	var moved []string
	for name, change := range t.index {
		if change.to.Mode != modeSubmodule || !t.branch.isCheckedOut() {
			continue
		}
		if found, _ := j.Folder.find(name); found == fullFolder {
			moved = append(moved, name)
		}
	}
	if moved != nil {
		j.Record.Troubles = append(j.Record.Troubles, naming(core.Say("landing.submodule_moved"), moved))
	}
}

// closeJournal passes what a settled move has done to its change's record, and removes the rest of it.
func (l *landing) closeJournal(j *journal) error {
	j.Record.Moves++
	if err := l.save(j.Record); err != nil {
		return err
	}
	l.reached("settled")
	if err := os.Remove(l.journalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.removeScratch()
	return nil
}

func (j *journal) removeScratch() {
	if j.Folder.Scratch != "" {
		os.Remove(j.draftPath())
		os.Remove(j.draftPath() + ".lock")
		os.RemoveAll(string(j.Folder.Scratch))
	}
}
