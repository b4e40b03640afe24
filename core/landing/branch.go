package landing

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// operations are the files in a git folder that show an unfinished command on the branch that is checked out.
var operations = [][2]string{
	{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick"},
	{"BISECT_START", "bisect"},
}

// detachedOperations are the files that name the branches of an unfinished command, while none is checked out.
var detachedOperations = [][2]string{
	{"rebase-merge/head-name", "rebase"}, {"rebase-merge/update-refs", "rebase"}, {"rebase-apply/head-name", "rebase"},
	{"BISECT_START", "bisect"},
}

// localBranch is a branch of the owner's, at one instant.
type localBranch struct {
	name, ref, tip string
	// checkout is the work tree that has it. It is zero if there is none.
	checkout git.Repo
}

func (b localBranch) isCheckedOut() bool { return b.checkout.Root != "" }

func (b localBranch) isIn(checkout *git.Repo) bool {
	return paths.SameFile(b.checkout.Root, checkout.Root)
}

// findBranch looks a branch up, and fails if it may not move now. With locks it takes the index lock before it reads
// the tip, so that an owner who commits often cannot keep a landing out.
func (l *landing) findBranch(ctx context.Context, name string, locks bool) (branch localBranch, err error) {
	branch.name = name
	if branch.ref, err = branchRef(name); err != nil {
		return branch, err
	}
	if branch.checkout, err = l.repo.checkoutOf(ctx, branch); err != nil {
		return branch, err
	}
	if locks && branch.isCheckedOut() {
		if err := l.lockIndex(ctx, branch.checkout); err != nil {
			return branch, err
		}
	}
	if branch.tip, err = l.repo.tipOf(ctx, branch.ref); err == nil && branch.tip == "" {
		err = core.Say("landing.no_branch").With("Branch", name).With("Dir", l.repo.checkout.Root)
	}
	return branch, err
}

// checkoutOf finds the work tree that has a branch, and fails if a command of the owner's on it is unfinished.
func (r *repository) checkoutOf(ctx context.Context, branch localBranch) (found git.Repo, _ error) {
	listing, err := r.Output(ctx, "", "worktree", "list", "--porcelain", "-z")
	if git.HasStatus(err, 129) {
		err = core.Say("landing.old_git")
	}
	if err != nil {
		return found, err
	}
	for i, entry := range strings.Split(strings.TrimRight(listing, "\x00"), "\x00\x00") {
		lines := strings.Split(entry, "\x00")
		dir, hasBranch := strings.TrimPrefix(lines[0], "worktree "), slices.Contains(lines, "branch "+branch.ref)
		if i == 0 {
			dir = r.mainCheckout(dir)
		}
		checkout, err := git.Open(dir)
		if err != nil || !paths.SameFile(checkout.Root, dir) {
			if hasBranch && !strings.Contains(entry, "\x00prunable") {
				return found, core.Say("landing.no_repository").With("Dir", dir)
			}
			continue
		}
		if command := unfinishedCommand(checkout.GitDir, branch, hasBranch); command != "" {
			return found, core.Say("landing.unfinished_command").With("Command", "git "+command).With("Dir", dir)
		}
		if hasBranch && found.Root != "" {
			return found, core.Say("landing.checked_out_twice").With("Branch", branch.name)
		}
		if hasBranch {
			found = *checkout
		}
	}
	return found, nil
}

// mainCheckout corrects the folder that git lists first, which is the git folder if that is kept elsewhere.
func (r *repository) mainCheckout(listed string) string {
	if paths.SameFile(r.checkout.GitDir, r.commonDir) {
		return r.checkout.Root
	}
	dir := cmp.Or(r.settings.Last("core.worktree").Value, listed)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.commonDir, dir)
	}
	return dir
}

func unfinishedCommand(gitDir string, branch localBranch, isCheckedOut bool) string {
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(gitDir, operation[0])); isCheckedOut && err == nil {
			return operation[1]
		}
	}
	for _, operation := range detachedOperations {
		text, _ := os.ReadFile(filepath.Join(gitDir, operation[0]))
		names := strings.Fields(string(text))
		if slices.Contains(names, branch.ref) || slices.Contains(names, branch.name) {
			return operation[1]
		}
	}
	return ""
}
