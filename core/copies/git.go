package copies

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/git"
)

// The kinds of refs.
const (
	branchRefs   = "refs/heads/"
	tagRefs      = "refs/tags/"
	trackingRefs = "refs/remotes/"
	changeRefs   = "refs/veglia/"
)

// durably makes git sync what it writes, in one go for many objects.
var durably = []string{"-c", "core.fsync=objects,pack-metadata,reference", "-c", "core.fsyncMethod=batch"}

// ownGit runs git in one of Veglia's git folders, with none of the owner's settings.
func ownGit(environ []string, gitDir string) git.Trusted {
	environ = slices.DeleteFunc(slices.Clone(orOwn(environ)), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	return git.Trusted{Dir: gitDir, Environ: environ, Variables: []string{
		"GIT_DIR=" + gitDir, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none",
	}}
}

func orOwn(environ []string) []string {
	if environ == nil {
		return os.Environ()
	}
	return environ
}

// noHash is the hash of nothing, in the format of another.
func noHash(like string) string { return strings.Repeat("0", len(like)) }

// joined ends each item with a separator.
func joined(items []string, separator string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, separator) + separator
}

// revisions is the input with which git walks from tips, and stops at what known leads to.
func revisions(tips, known []string) string {
	lines := slices.Clone(tips)
	for _, hash := range known {
		lines = append(lines, "^"+hash)
	}
	return joined(lines, "\n")
}

// refs are hashes, by the full names of their refs.
type refs map[string]string

// under gives the refs whose names begin with a prefix.
func (all refs) under(prefix string) refs {
	some := maps.Clone(all)
	maps.DeleteFunc(some, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return some
}

func (all refs) names() []string { return slices.Sorted(maps.Keys(all)) }

func (all refs) hashes() []string { return slices.Compact(slices.Sorted(maps.Values(all))) }

// The modes of a tree's entries that are no regular files.
const (
	linkMode   = "120000"
	moduleMode = "160000"
)

// object is one entry of a tree or an index.
type object struct{ Mode, Hash string }

// tree has the files and the submodules of a commit, by their paths.
type tree map[string]object

func readTree(ctx context.Context, repo git.Trusted, commit string) (tree, error) {
	listing, err := repo.Output(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	entries := git.Fields(listing)
	files := make(tree, len(entries))
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		files[path] = object{Mode: about[:len(moduleMode)], Hash: about[strings.LastIndexByte(about, ' ')+1:]}
	}
	return files, err
}

// folders are those that lead to the tree's entries.
func (t tree) folders() set {
	all := set{}
	for path := range t {
		all.addParents(path)
	}
	return all
}
