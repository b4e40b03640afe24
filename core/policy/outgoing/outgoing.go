// Package outgoing finds out what a push from a private copy would publish.
package outgoing

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Git runs a git command that only reads, with some lines as its input.
type Git func(input []string, args ...string) (string, error)

// In gives the Git of a checkout.
func In(ctx context.Context, dir string) Git {
	return func(input []string, args ...string) (string, error) { return git.QueryWith(ctx, dir, input, args...) }
}

// Push is one push from a private copy, or from one of its submodules.
type Push struct {
	Copy core.CopyPlace
	// Root is the top of the repository that pushes.
	Root string
	// Remote is the remote's name. If it is empty, what any remote has counts as published.
	Remote string
	// Pushed name the commits that are pushed, and Present those that the remote is known to have.
	Pushed, Present []string
	// History has the pushed commits and their trees. Contents has their files too.
	History, Contents Git
}

// Find lists the owner's commits in a push, and the files that the others change. A commit of the owner's that the run
// has rebased, amended or squashed still counts.
func Find(ctx context.Context, push Push) (*core.Outgoing, error) {
	found := &core.Outgoing{Files: map[string][]byte{}}
	owners, err := push.readOwners(ctx)
	if err != nil || len(push.Pushed) == 0 {
		return found, err
	}
	pushed, err := readLog(push.History, slices.Concat(push.Pushed, owners.published))
	if err != nil {
		return nil, err
	}
	var others []string
	for _, one := range pushed {
		if _, isOwners := owners.byHash[one.Hash]; isOwners {
			found.Owners = append(found.Owners, one.Commit)
			continue
		}
		if original, isRewritten := owners.byIdentity[one.identity]; isRewritten {
			found.Owners = append(found.Owners, original)
		}
		others = append(others, one.Hash)
	}
	if len(others) == 0 {
		return found, nil
	}
	if len(found.Owners) == 0 {
		if found.Owners, err = owners.withFilesIn(push, others); err != nil {
			return nil, err
		}
	}
	names, err := push.History(others, diffTree("--no-commit-id", "-c", "--name-only", "-z")...)
	if err != nil {
		return nil, err
	}
	added := map[string][]byte{}
	err = addLines(push.Contents, added, others, diffTree("--no-commit-id", "-c")...)
	folder, _ := paths.Below(push.Copy.Root, push.Root)
	for name := range strings.FieldsFuncSeq(names, func(char rune) bool { return char == 0 }) {
		found.Files[path.Join(filepath.ToSlash(folder), name)] = added[name]
	}
	return found, err
}

// diffTree gives the arguments that show what each commit in git's input changes.
func diffTree(options ...string) []string {
	return append([]string{"diff-tree", "--stdin", "--root", "--no-renames", "-r"}, options...)
}
