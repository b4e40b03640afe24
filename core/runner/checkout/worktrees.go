package checkout

import "github.com/veglia-bot/veglia/core/system/git"

// aside is a folder in which an action commits, and which may be a worktree of the repository.
// Such a worktree has a reflog of its own, and may come and go during the run.
type aside struct {
	dir string
	// root and from are the folder's checkout and its mark when the action began, if it had one.
	root string
	from git.Mark
}

func asideAt(dir string) aside {
	repo, err := git.Open(dir)
	if err != nil {
		return aside{dir: dir}
	}
	return aside{dir, repo.Root, repo.Mark()}
}

// movesAside reads what has happened in those of the folders that are not the run's own checkout.
func (w *Watch) movesAside(asides []aside) (moves []git.Move) {
	for _, one := range asides {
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
