package checkout

import (
	"context"
	"errors"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// maxListed bounds the commits, and the files, that one run's facts name. The rest are counted.
const maxListed = 100

// newCommit is a commit that appeared in the repository during the run.
type newCommit struct {
	git.Commit
	// move is nil when the reflog cannot tell when or how.
	move *git.Move
	// inOtherWorktree says that one of the run's git calls made it outside the run's own checkout.
	inOtherWorktree bool
}

func (w *Watch) commitsMade(ctx context.Context, head string) ([]core.Commit, error) {
	created, err := w.newCommits(ctx, head)
	if err != nil {
		return nil, err
	}
	// A rebase copies commits. Whoever ran it, a copy is credited as its original was, which is found by its
	// subject and its time of authorship.
	type identity struct{ authored, subject string }
	unsureOf := map[identity]bool{}
	for _, one := range created {
		if ours, unsure := w.credit(one); ours && !one.isCopy() {
			unsureOf[identity{one.Authored, one.Subject}] = unsure
		}
	}
	var made []core.Commit
	for _, one := range created {
		ours, unsure := w.credit(one)
		if one.isCopy() {
			unsure, ours = unsureOf[identity{one.Authored, one.Subject}]
		}
		if ours {
			made = append(made, core.Commit{Hash: one.Hash, Subject: one.Subject, Unsure: unsure})
		}
	}
	return w.withPushStatus(ctx, made)
}

func (c newCommit) isCopy() bool { return c.move != nil && c.move.Kind == git.Rewrote }

// credit says whether a commit was made while one of the run's commands ran. It is unsure unless that was a git call
// which commits, and the reflog shows it.
func (w *Watch) credit(commit newCommit) (ours, unsure bool) {
	if commit.inOtherWorktree {
		return true, false
	}
	for _, span := range w.spans {
		switch move := commit.move; {
		case span.fileTool, move != nil && (move.At < span.from.mark || move.At >= span.to.mark):
		case span.commits && move != nil:
			return true, false
		default:
			ours = true
		}
	}
	return ours, ours
}

// newCommits lists the commits that appeared during the run. They come from the reflog or, without one, from
// comparing the first head with the last.
func (w *Watch) newCommits(ctx context.Context, head string) (created []newCommit, _ error) {
	moves, err := w.repo.MovesSince(w.start.mark)
	if errors.Is(err, git.ErrNoReflog) {
		commits, err := w.repo.Between(ctx, w.start.head, head)
		for _, commit := range commits {
			created = append(created, newCommit{Commit: commit})
		}
		return created, err
	}
	if err != nil {
		return nil, err
	}
	here := len(moves)
	for _, span := range w.spans {
		moves = append(moves, span.moves...)
	}
	var hashes []string
	place := map[string]int{}
	for i, move := range moves {
		if _, known := place[move.Hash]; !known && move.Kind != git.Visited {
			hashes, place[move.Hash] = append(hashes, move.Hash), i
		}
	}
	commits, err := w.repo.Commits(ctx, hashes)
	for _, commit := range commits {
		i := place[commit.Hash]
		created = append(created, newCommit{commit, &moves[i], i >= here})
	}
	return created, err
}

// earlierCommitsPushed lists the commits that were unpushed when the run began and are pushed now, if the run
// pushed at all.
func (w *Watch) earlierCommitsPushed(ctx context.Context) ([]core.Commit, error) {
	if !slices.ContainsFunc(w.spans, func(span *Span) bool { return span.pushes }) {
		return nil, nil
	}
	waiting, err := w.repo.Commits(ctx, w.start.unpushed)
	if err != nil {
		return nil, err
	}
	commits := make([]core.Commit, len(waiting))
	for i, commit := range waiting {
		commits[i] = core.Commit{Hash: commit.Hash, Subject: commit.Subject}
	}
	commits, err = w.withPushStatus(ctx, commits)
	return newest(slices.DeleteFunc(commits, func(commit core.Commit) bool { return !commit.Pushed })), err
}

// newest gives the commits that are listed.
func newest(commits []core.Commit) []core.Commit { return commits[max(0, len(commits)-maxListed):] }

// withPushStatus leaves out the commits that were amended or reset away, and marks each of the rest as pushed or
// unpushed.
func (w *Watch) withPushStatus(ctx context.Context, commits []core.Commit) ([]core.Commit, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	hashes := hashesOf(commits)
	dropped, err := w.repo.Dropped(ctx, hashes)
	if err != nil {
		return nil, err
	}
	isDropped := setOf(dropped)
	commits = slices.DeleteFunc(commits, func(commit core.Commit) bool { return isDropped[commit.Hash] })
	remotes, err := w.repo.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	for _, remote := range remotes {
		lacking, err := w.repo.NotOn(ctx, remote, hashes)
		if err != nil {
			return nil, err
		}
		isLacking := setOf(lacking)
		for i := range commits {
			commit := &commits[i]
			if commit.URL == "" && !isLacking[commit.Hash] {
				commit.Pushed, commit.URL = true, remote.CommitURL(commit.Hash)
			}
			commit.Unpushed = !commit.Pushed
		}
	}
	return commits, nil
}

func hashesOf(commits []core.Commit) []string {
	hashes := make([]string, len(commits))
	for i, commit := range commits {
		hashes[i] = commit.Hash
	}
	return hashes
}

func setOf(hashes []string) map[string]bool {
	set := make(map[string]bool, len(hashes))
	for _, hash := range hashes {
		set[hash] = true
	}
	return set
}
