package checkout

import "github.com/veglia-bot/veglia/core/system/git"

// commitFolder is a folder in which an action commits. It may be another worktree of the repository, which has
// a reflog of its own and may be made and removed during the run.
type commitFolder struct {
	dir string
	// root is the folder's checkout, and from is the position of its reflog when the action began. Both are
	// zero if the folder was in no checkout then.
	root string
	from git.Mark
}

func commitFolderAt(dir string) commitFolder {
	repo, err := git.Open(dir)
	if err != nil {
		return commitFolder{dir: dir}
	}
	return commitFolder{dir, repo.Root, repo.Mark()}
}

// movesInOtherWorktrees reads the new reflog entries of those folders that are not in the run's own checkout.
func (w *Watch) movesInOtherWorktrees(folders []commitFolder) (moves []git.Move) {
	for _, one := range folders {
		repo, err := git.Open(one.dir)
		if err != nil || repo.Root == w.repo.Root {
			continue
		}
		if repo.Root != one.root {
			one.from = 0
		}
		found, _ := repo.MovesSince(one.from) // With no reflog there, nothing can be told.
		moves = append(moves, found...)
	}
	return moves
}
