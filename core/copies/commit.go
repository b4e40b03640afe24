package copies

import (
	"context"
	"slices"
	"strings"
)

// restSubject is the message of a rest's commit.
const restSubject = "Uncommitted edits"

// commitRest makes the commit of a rest. It depends only on its tree and its parent. earlier is used if it has both.
func (r *reading) commitRest(ctx context.Context, head, tree, earlier string) (string, error) {
	if tree == "" {
		return "", nil
	}
	if earlier != "" {
		// A commit that the mirror lacks cannot be used.
		if about, _ := r.repo.Line(ctx, "log", "-1", "--format=%T %P", earlier, "--"); about == tree+" "+head {
			return earlier, nil
		}
	}
	date, err := r.repo.Line(ctx, "log", "-1", "--format=@%ct +0000", head, "--")
	if err != nil {
		return "", err
	}
	return r.commit(ctx, tree, head, restSubject, author{date: date})
}

// author is Veglia, if it has no name or no address.
type author struct{ name, email, date string }

func (r *reading) commit(ctx context.Context, tree, parent, message string, by author) (string, error) {
	if by.name == "" || by.email == "" {
		by.name, by.email = "Veglia", "veglia@localhost"
	}
	repo := r.repo
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		repo = repo.With(role+"NAME="+by.name, role+"EMAIL="+by.email, role+"DATE="+by.date)
	}
	message = strings.TrimRight(message, "\n") + "\n"
	hash, err := repo.Output(ctx, message, slices.Concat(durably, []string{"commit-tree", "-p", parent, tree})...)
	return strings.TrimSpace(hash), err
}
