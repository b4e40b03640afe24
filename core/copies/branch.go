package copies

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git"
)

// defaultBranch is the branch that is checked out or, with a detached HEAD, the one that the owner plainly is on.
func (s snapshot) defaultBranch(ctx context.Context, environ []string) (string, error) {
	if s.checkedOut != "" {
		return s.checkedOut, nil
	}
	for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		// The file is missing unless that work is under way.
		text, _ := git.ReadFile(filepath.Join(s.GitDir, file), maxSmallFile)
		if branch := strings.TrimPrefix(strings.TrimSpace(text), branchRefs); s.refs[branchRefs+branch] != "" {
			return branch, nil
		}
	}
	head, err := s.git(environ).Line(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if git.HasStatus(err, 1) {
		return "", ErrInPlace
	}
	if err != nil {
		return "", err
	}
	here := slices.DeleteFunc(s.refs.under(branchRefs).names(), func(name string) bool { return s.refs[name] != head })
	if len(here) != 1 {
		return "", core.Say("copies.detached").With("Dir", s.Root)
	}
	return strings.TrimPrefix(here[0], branchRefs), nil
}

// remoteOf is the remote to which a branch is pushed, or "".
func (s snapshot) remoteOf(branch string) string {
	remotes := s.remotes()
	section := "branch." + branch
	for _, key := range []string{section + ".pushRemote", "remote.pushDefault", section + ".remote"} {
		if name := s.settings.Last(key).Value; slices.Contains(remotes, name) {
			return name
		}
	}
	for _, name := range remotes {
		if s.refs[tracking(name, branch)] != "" {
			return name
		}
	}
	if len(remotes) == 1 || slices.Contains(remotes, "origin") {
		return remotes[0]
	}
	return ""
}

func tracking(remote, branch string) string { return trackingRefs + remote + "/" + branch }

// findBranch gives the branch on which a new change begins. One that the repository does not know is looked for on the
// remote, so the snapshot may change.
func (s *snapshot) findBranch(ctx context.Context, spec Spec) (string, error) {
	branch := spec.Settings.Branch
	if branch == "" {
		return s.defaultBranch(ctx, spec.Environ)
	}
	remote := s.remoteOf(branch)
	isKnown := func() bool { return cmp.Or(s.refs[branchRefs+branch], s.refs[tracking(remote, branch)]) != "" }
	// If the remote cannot be reached, the branch is unknown all the same.
	if !isKnown() && remote != "" && git.IsRefName(branch) &&
		s.fetchBranches(ctx, spec.Environ, remote, []string{branch}) == nil {
		fetched, err := s.readRefs(ctx, spec.Environ)
		if err != nil {
			return "", err
		}
		s.refs = fetched.refs
	}
	switch {
	case isKnown():
		return branch, nil
	case len(s.refs) == 0:
		return "", ErrInPlace
	}
	var names []string
	for _, name := range s.refs.names() {
		if short := strings.TrimPrefix(strings.TrimPrefix(name, tracking(remote, "")), branchRefs); short != name {
			names = append(names, short)
		}
	}
	meant := strings.TrimPrefix(strings.TrimPrefix(branch, branchRefs), remote+"/")
	if nearest := config.Suggest(meant, names); nearest != "" {
		return "", core.Say("copies.branch_mistyped").With("Branch", branch).With("Dir", s.Root).With("Meant", nearest)
	}
	return "", core.Say("copies.no_branch").With("Branch", branch).With("Dir", s.Root)
}

// baseOf is the commit at which a new change begins. Work that goes to the remote begins at what the remote is known to
// have, if the local branch is only behind that.
func (s snapshot) baseOf(ctx context.Context, spec Spec, branch string) (string, error) {
	local, remote := s.refs[branchRefs+branch], s.refs[tracking(s.remoteOf(branch), branch)]
	isPublished := spec.Settings.Land == core.LandPush || spec.Settings.Land == core.LandPR
	if local == "" || remote == "" || local == remote || !isPublished {
		return cmp.Or(local, remote), nil
	}
	_, err := s.git(spec.Environ).Line(ctx, "merge-base", "--is-ancestor", local, remote)
	if git.HasStatus(err, 1) {
		return local, nil
	}
	return remote, err
}
