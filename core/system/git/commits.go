package git

import (
	"context"
	"slices"
	"strings"
)

// maxUnpushed bounds the list of unpushed commits to its newest. Without a remote it would be the whole history.
const maxUnpushed = "--max-count=1000"

// Commit is what is read of a commit.
type Commit struct {
	Hash    string
	Subject string
	// Authored is the author's address and the author time. A rebase keeps both, so they identify a commit across
	// one.
	Authored string
}

// Commits reads the named commits, in the order given. It leaves out those that do not exist.
func (r *Repo) Commits(ctx context.Context, hashes []string) ([]Commit, error) {
	return r.logOf(ctx, hashes, "--no-walk=unsorted")
}

// Between lists the commits of the range from..to, oldest first. If from is empty, the range starts at the first
// commit.
func (r *Repo) Between(ctx context.Context, from, to string) ([]Commit, error) {
	if to == "" {
		return nil, nil
	}
	revisions := []string{to}
	if from != "" {
		revisions = append(revisions, "^"+from)
	}
	return r.logOf(ctx, revisions, "--reverse")
}

// FilesOf lists, sorted, the files that the commits change. A merge counts as changing none.
func (r *Repo) FilesOf(ctx context.Context, hashes []string) ([]string, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	args := []string{
		"-c", "log.showRoot=true", "log", "--no-walk", "--format=", "--no-renames",
		"--name-only", "-z", "--stdin", "--",
	}
	listed, err := r.text(ctx, call{args: args, input: hashes})
	return slices.Compact(slices.Sorted(slices.Values(split(listed, 0)))), err
}

// Dropped lists those of the commits, and of their ancestors, that no branch, tag or HEAD leads to.
func (r *Repo) Dropped(ctx context.Context, hashes []string) ([]string, error) {
	return r.revList(ctx, hashes, "--not", "--all")
}

// NotOn lists those of the commits, and of their ancestors, that the remote did not have when it
// was last pushed to or fetched from.
func (r *Repo) NotOn(ctx context.Context, remote Remote, hashes []string) ([]string, error) {
	return r.revList(ctx, hashes, "--not", "--remotes="+remote.Name+"/*")
}

// Unpushed lists, oldest first, the commits of local branches that no remote is known to have.
func (r *Repo) Unpushed(ctx context.Context) ([]string, error) {
	args := []string{"rev-list", "--reverse", maxUnpushed, "--branches", "--not", "--remotes"}
	return r.lines(ctx, call{args: args})
}

func (r *Repo) revList(ctx context.Context, hashes []string, limits ...string) ([]string, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	args := slices.Concat([]string{"rev-list", "--ignore-missing", "--stdin"}, limits, []string{"--"})
	return r.lines(ctx, call{args: args, input: hashes})
}

func (r *Repo) logOf(ctx context.Context, revisions []string, options ...string) (commits []Commit, _ error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	log := []string{"log", "--ignore-missing", "--encoding=UTF-8", "--format=%H%x00%ae %at%x00%s"}
	args := slices.Concat(log, options, []string{"--stdin", "--"})
	lines, err := r.lines(ctx, call{args: args, input: revisions})
	for _, line := range lines {
		if fields := strings.SplitN(line, "\x00", 3); len(fields) == 3 {
			commits = append(commits, Commit{Hash: fields[0], Authored: fields[1], Subject: fields[2]})
		}
	}
	return commits, err
}
