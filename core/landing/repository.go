package landing

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// unattended keeps git from waiting for a person, and ends a transfer that has stalled.
var unattended = environ.NoPrompts.With("GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60")

// repository is the owner's, as seen from the checkout that has the job's folder.
type repository struct {
	git.Trusted
	checkout  *git.Repo
	commonDir string
	settings  git.Settings
	queues    *Queues
	// made are the commits that this landing has made, so that the same draft gives the same commit.
	made map[draft]string
	// trees are those of the commits that have been seen.
	trees map[string]string
}

func openRepository(ctx context.Context, queues *Queues, request Request) (*repository, error) {
	dir := request.Order.Revision.Repository
	gone := core.Say("landing.no_repository").With("Dir", dir)
	checkout, err := git.Open(dir)
	// Open also finds a repository above the folder.
	if err != nil || !paths.SameFile(checkout.Root, dir) {
		return nil, gone
	}
	commonDir, err := filepath.EvalSymlinks(checkout.CommonDir())
	if err != nil {
		return nil, gone
	}
	r := &repository{
		Trusted:  git.Trusted{Dir: checkout.Root, Environ: request.Environ, Variables: unattended},
		checkout: checkout, commonDir: commonDir, queues: queues,
		made: map[draft]string{}, trees: map[string]string{},
	}
	listing, err := r.Output(ctx, "", "config", "--list", "-z")
	for _, entry := range git.Fields(listing) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		r.settings = append(r.settings, git.NewSetting(key, value))
	}
	return r, err
}

// isOn reads a boolean setting.
func (r *repository) isOn(key string, byDefault bool) bool {
	if r.settings.Values(key) == nil {
		return byDefault
	}
	return r.settings.Last(key).IsTrue()
}

// check refuses a revision whose commits are gone, or whose names git could take for something else.
func (r *repository) check(ctx context.Context, revision core.Revision) error {
	commits := []string{revision.Base, revision.Head, revision.Tip()}
	if slices.ContainsFunc(commits, func(hash string) bool { return !git.IsHash(hash) }) ||
		r.readTrees(ctx, commits...) != nil {
		return core.Say("landing.no_commits").With("Dir", revision.Repository)
	}
	return nil
}

// branchRef gives the full name of a branch. It refuses one that git could take for a refspec or a revision.
func branchRef(branch string) (string, error) {
	if !git.IsRefName(branch) {
		return "", core.Say("landing.bad_branch").With("Branch", branch)
	}
	return "refs/heads/" + branch, nil
}

// tipOf gives the commit of a ref, which is empty if there is no such ref.
func (r *repository) tipOf(ctx context.Context, ref string) (string, error) {
	listing, err := r.Line(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(tree)", ref)
	for line := range strings.Lines(listing) {
		if words := strings.Split(strings.TrimSuffix(line, "\n"), " "); len(words) == 3 && words[0] == ref {
			r.trees[words[1]] = words[2]
			return words[1], err
		}
	}
	return "", err
}

// readTrees fills r.trees for some commits.
func (r *repository) readTrees(ctx context.Context, commits ...string) error {
	commits = slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return r.trees[commit] != "" })
	if len(commits) == 0 {
		return nil
	}
	input := strings.Join(commits, "^{tree}\n") + "^{tree}\n"
	output, err := r.Output(ctx, input, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return err
	}
	for i, tree := range strings.SplitN(strings.TrimSpace(output), "\n", len(commits)) {
		if !git.IsHash(tree) {
			return fmt.Errorf("the commit %s is not in the repository", commits[i])
		}
		r.trees[commits[i]] = tree
	}
	return nil
}

// contains reports whether a commit is a tip or one of its ancestors.
func (r *repository) contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit || tip == "" {
		return tip != "", nil
	}
	_, err := r.Line(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	if git.HasStatus(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// naming adds the first of some files to a phrase, as Files.
func naming(phrase core.Phrase, files []string) core.Phrase {
	const most, longest = 5, 200
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	var names []string
	for _, file := range files[:min(len(files), most)] {
		names = append(names, literal.Line(file, longest))
	}
	if len(files) > most {
		names = append(names, "…")
	}
	return phrase.With("Files", strings.Join(names, ", "))
}
