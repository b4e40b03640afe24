package checkout

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// maxListed bounds the commits, and the files, in one run's facts.
const maxListed = 100

// arrival is a commit that came into being in the repository during the run.
type arrival struct {
	git.Commit
	// move is nil when the reflog cannot tell when or how.
	move *git.Move
	// aside says that one of the run's git calls made it in another worktree.
	aside bool
}

func (w *Watch) commitsMade(ctx context.Context, seen evidence, head string) ([]core.Commit, error) {
	arrivals, err := w.arrivals(ctx, seen, head)
	if err != nil {
		return nil, err
	}
	// A rebase, whoever runs it, leaves a commit's credit where it was.
	type identity struct{ authored, subject string }
	unsureOf := map[identity]bool{}
	for _, one := range arrivals {
		if ours, unsure := one.credit(seen); ours && !one.isCopy() {
			unsureOf[identity{one.Authored, one.Subject}] = unsure
		}
	}
	var made []core.Commit
	for _, one := range arrivals {
		ours, unsure := one.credit(seen)
		if one.isCopy() {
			unsure, ours = unsureOf[identity{one.Authored, one.Subject}]
		}
		if ours {
			made = append(made, core.Commit{Hash: one.Hash, Subject: one.Subject, Unsure: unsure})
		}
	}
	return w.whereabouts(ctx, made)
}

func (a arrival) isCopy() bool { return a.move != nil && a.move.Kind == git.Rewrote }

func (a arrival) credit(seen evidence) (ours, unsure bool) {
	if a.aside {
		return true, false
	}
	own, rival := strongest(seen.own, a.claimOf), strongest(seen.rivals, a.claimOf)
	return own > noClaim && own >= rival, own == rival || own == possible
}

func (a arrival) claimOf(span Span) claim {
	switch {
	case span.fileTool, a.move != nil && (a.move.At < span.from.mark || a.move.At >= span.to.mark):
		return noClaim
	case span.commits && a.Subject != "" && strings.Contains(span.command, a.Subject):
		return named
	case span.commits && a.move != nil:
		return likely
	}
	return possible
}

func (w *Watch) arrivals(ctx context.Context, seen evidence, head string) (arrivals []arrival, _ error) {
	moves, err := w.repo.MovesSince(w.start.mark)
	if errors.Is(err, git.ErrNoReflog) {
		commits, err := w.repo.Between(ctx, w.start.head, head)
		for _, commit := range commits {
			arrivals = append(arrivals, arrival{Commit: commit})
		}
		return arrivals, err
	}
	if err != nil {
		return nil, err
	}
	here := len(moves)
	for _, span := range seen.own {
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
		arrivals = append(arrivals, arrival{commit, &moves[i], i >= here})
	}
	return arrivals, err
}

// earlierCommitsPushed lists what was waiting to be pushed when a run that pushes began, and no
// longer is.
func (w *Watch) earlierCommitsPushed(ctx context.Context, seen evidence) ([]core.Commit, error) {
	if !slices.ContainsFunc(seen.own, func(span Span) bool { return span.pushes }) {
		return nil, nil
	}
	waiting, err := w.repo.Commits(ctx, w.start.unpushed)
	if err != nil {
		return nil, err
	}
	unsure := slices.ContainsFunc(seen.rivals, func(span Span) bool { return span.pushes })
	commits := make([]core.Commit, len(waiting))
	for i, commit := range waiting {
		commits[i] = core.Commit{Hash: commit.Hash, Subject: commit.Subject, Unsure: unsure}
	}
	commits, err = w.whereabouts(ctx, commits)
	return slices.DeleteFunc(commits, func(commit core.Commit) bool { return !commit.Pushed }), err
}

// whereabouts leaves out the commits that were amended or reset away, and says of the newest of
// the others whether they were pushed.
func (w *Watch) whereabouts(ctx context.Context, commits []core.Commit) ([]core.Commit, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	hashes := make([]string, len(commits))
	for i, commit := range commits {
		hashes[i] = commit.Hash
	}
	dropped, err := w.repo.Dropped(ctx, hashes)
	if err != nil {
		return nil, err
	}
	commits = slices.DeleteFunc(commits, func(commit core.Commit) bool { return slices.Contains(dropped, commit.Hash) })
	commits = commits[max(0, len(commits)-maxListed):]
	remotes, err := w.repo.Remotes(ctx)
	if err != nil {
		return nil, err
	}
	for _, remote := range remotes {
		lacking, err := w.repo.NotOn(ctx, remote, hashes)
		if err != nil {
			return nil, err
		}
		for i := range commits {
			commit := &commits[i]
			if commit.URL == "" && !slices.Contains(lacking, commit.Hash) {
				commit.Pushed, commit.URL = true, remote.CommitURL(commit.Hash)
			}
			commit.Unpushed = !commit.Pushed
		}
	}
	return commits, nil
}
