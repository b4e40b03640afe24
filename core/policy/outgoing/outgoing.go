// Package outgoing finds out what a push from a private copy would publish.
package outgoing

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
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

// Find lists the owner's commits in a push, and the files that the others change.
func Find(ctx context.Context, push Push) (*core.Outgoing, error) {
	found := &core.Outgoing{Files: map[string][]byte{}}
	published, owners, err := push.readOwners(ctx)
	if err != nil || len(push.Pushed) == 0 {
		return found, err
	}
	listing, err := push.History(slices.Concat(push.Pushed, published), "rev-list", "--ignore-missing", "--stdin", "--")
	var others []string
	for hash := range strings.FieldsSeq(listing) {
		if subject, isOwners := owners[hash]; isOwners {
			found.Owners = append(found.Owners, core.Commit{Hash: hash, Subject: subject})
		} else {
			others = append(others, hash)
		}
	}
	if err != nil || len(others) == 0 {
		return found, err
	}
	diff := []string{"diff-tree", "--stdin", "--no-commit-id", "--root", "--no-renames", "-r"}
	names, err := push.History(others, append(diff, "-c", "--name-only", "-z")...)
	// A patch that is too large to read leaves the files to be judged by their names.
	patch, _ := push.Contents(others, append(diff, "--patch", "--unified=0", "--no-ext-diff", "--no-textconv")...)
	added := addedLines(patch)
	folder, _ := paths.Below(push.Copy.Root, push.Root)
	for name := range strings.FieldsFuncSeq(names, func(char rune) bool { return char == 0 }) {
		found.Files[path.Join(filepath.ToSlash(folder), name)] = added[name]
	}
	return found, err
}

// readOwners asks the owner's repository, which no run can change. It gives the published commits, each after a ^, and
// the subjects of the owner's others. A repository that only the copy has holds none.
func (p Push) readOwners(ctx context.Context) (published []string, subjects map[string]string, _ error) {
	for _, commit := range p.Present {
		published = append(published, "^"+commit)
	}
	root := disk.CopyAt(p.Copy).InOriginal(p.Root)
	if p.Root != p.Copy.Root && disk.FindRepo(root).Root != root {
		return published, nil, nil
	}
	ask := In(ctx, root)
	tracked, err := ask(nil, "for-each-ref", "--format=^%(objectname)", path.Join("refs/remotes", p.Remote)+"/")
	if err != nil {
		return nil, nil, err
	}
	published = append(published, strings.Fields(tracked)...)
	tips := slices.DeleteFunc([]string{"HEAD", p.Copy.Base}, func(tip string) bool { return tip == "" })
	listing, err := ask(append(tips, published...),
		"log", "--ignore-missing", "--encoding=UTF-8", "--format=%H %s", "--branches", "--tags", "--stdin", "--")
	subjects = map[string]string{}
	for line := range strings.Lines(listing) {
		hash, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		subjects[hash] = subject
	}
	return published, subjects, err
}

// addedLines gives what a patch adds to each file.
func addedLines(patch string) map[string][]byte {
	added := map[string][]byte{}
	var name string
	var inHeader bool
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "@@"):
			inHeader = line[0] == 'd'
		case inHeader && strings.HasPrefix(line, "+++ "):
			name = strings.TrimRight(line[len("+++ "):], "\t\n")
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			name = strings.TrimPrefix(name, "b/")
		case !inHeader && line[0] == '+':
			added[name] = append(added[name], line[1:]...)
		}
	}
	return added
}
