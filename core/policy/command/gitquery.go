package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// askNames runs a git command that prints names separated by NUL. Outside a repository there are none.
func (g gitCall) askNames(args ...string) ([]string, bool) {
	if g.repo.Root == "" {
		return nil, g.Dir != "" && !g.repo.Bare
	}
	fields, ok := disk.AskGit(g.Dir, args...)
	return slices.DeleteFunc(fields, func(name string) bool { return name == "" }), ok
}

// submodules gives the paths of the repository's submodules, from its root.
func (g gitCall) submodules() (names []string, ok bool) {
	const submoduleMode = "160000 "
	entries, ok := g.askNames("ls-files", "-z", "--stage", "--full-name", ":/")
	for _, entry := range entries {
		if details, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(details, submoduleMode) {
			names = append(names, name)
		}
	}
	return names, ok
}

// recentCommits bounds the search of the history for files that are no longer tracked.
const recentCommits = "--max-count=1000"

// searchPrinted gives the search for the files whose content a command prints. query is a subcommand with arguments
// that chooses the same files, and git is asked for their names. If there is no query, or git cannot answer it, the
// search has every file within the pathspecs that is tracked or was deleted recently.
func (g gitCall) searchPrinted(pathspecs []string, query ...string) Search {
	if len(pathspecs) == 0 || !word.AllKnown(pathspecs) {
		pathspecs = []string{":/"}
	}
	files := func() ([]string, bool) {
		names, ok := g.changedBy(query)
		if !ok {
			names, ok = g.askNames(append([]string{"ls-files", "-z", "--full-name", "--"}, pathspecs...)...)
			deletions := []string{"log", "--all", recentCommits, "--diff-filter=D", "--"}
			gone, _ := g.changedBy(append(deletions, pathspecs...))
			names = append(names, gone...)
		}
		if g.AfterGit {
			// An earlier command of the script may have added or committed any modified or new file.
			modifiedOrNew := []string{"ls-files", "-zmo", "--exclude-standard", "--full-name", "--"}
			pending, _ := g.askNames(append(modifiedOrNew, pathspecs...)...)
			names = append(names, pending...)
		}
		return g.absolute(names), ok
	}
	return Search{Files: files, Workaround: "name the paths after --, or add -- . ':!PATH', or use --stat"}
}

// absolute makes paths from the repository's root absolute, in place.
func (g gitCall) absolute(names []string) []string {
	for i, name := range names {
		names[i] = filepath.Join(g.repo.Root, name)
	}
	return names
}

// changedBy runs a query with --name-only, and gives the files that it would show. It fails if the output is anything
// but names. Each commit's header is replaced by a NUL, so such output starts and ends with one.
func (g gitCall) changedBy(query []string) (names []string, ok bool) {
	if len(query) == 0 || g.repo.Root == "" || !word.AllKnown(query) {
		return nil, false
	}
	args := []string{query[0], "--name-only", "-z", "--no-renames"}
	showsCommits := !strings.HasPrefix(query[0], "diff")
	if showsCommits {
		args = append(args, "--format=%x00", "-m")
	} else if query[0] == "diff-tree" {
		args = append(args, "-r")
	}
	fields, ok := disk.AskGit(g.Dir, append(args, query[1:]...)...)
	if !ok || showsCommits && fields[0] != "" || fields[len(fields)-1] != "" {
		// Git printed something else, such as a tag's message or a file that was named by its hash.
		return nil, false
	}
	for _, field := range fields {
		name := strings.TrimPrefix(field, "\n")
		if name != "" && slices.Contains(query, name) && !disk.Resolve(g.Dir, name).Exists {
			// Two files named by their hashes were compared.
			return nil, false
		} else if name != "" {
			names = append(names, name)
		}
	}
	return names, true
}
