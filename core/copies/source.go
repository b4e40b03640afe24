package copies

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// fetchLimit bounds one fetch in the owner's repository.
const fetchLimit = time.Minute

// source is a repository of the owner's: their checkout, or one of its submodules.
type source struct{ Root, GitDir, CommonDir string }

// findSource gives the checkout that a folder is in, and the folder's path from its top.
func findSource(dir string) (_ source, below string, _ error) {
	repo, err := git.Open(dir)
	if errors.Is(err, git.ErrNoRepository) {
		return source{}, "", ErrInPlace
	}
	if err != nil {
		return source{}, "", err
	}
	if _, err := exec.LookPath("git"); err != nil {
		return source{}, "", ErrInPlace
	}
	from := source{Root: repo.Root, GitDir: repo.GitDir, CommonDir: repo.CommonDir()}
	below = from.pathOf(dir)
	return from, below, nil
}

// findCheckout is findSource for a job's folder.
func findCheckout(spec Spec) (_ source, below string, _ error) {
	from, below, err := findSource(spec.Dir)
	if err == nil && from.holdsHome(spec.Environ) {
		err = ErrInPlace
	}
	return from, below, err
}

func readCheckout(ctx context.Context, spec Spec) (_ snapshot, below string, _ error) {
	repository, below, err := findCheckout(spec)
	if err != nil {
		return snapshot{}, "", err
	}
	from, err := repository.readTop(ctx, spec.Environ)
	return from, below, err
}

// readTop is read for a job's checkout. It gives ErrInPlace for a stray .git. The same words from git about a mirror or
// a submodule must not send a job to the owner's folder.
func (s source) readTop(ctx context.Context, environ []string) (snapshot, error) {
	now, err := s.read(ctx, environ)
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Said, "not a git repository") {
		return now, ErrInPlace
	}
	return now, err
}

// sourceAt is the checkout that has this top, whether it still exists or not.
func sourceAt(root string) source {
	if from, _, err := findSource(root); err == nil && from.Root == root {
		return from
	}
	gitDir := filepath.Join(root, ".git")
	return source{Root: root, GitDir: gitDir, CommonDir: gitDir}
}

// holdsHome recognises a repository of dotfiles, which is no project.
func (s source) holdsHome(environ []string) bool {
	return slices.ContainsFunc(orOwn(environ), func(entry string) bool {
		name, home, _ := strings.Cut(entry, "=")
		return (name == "HOME" || name == "USERPROFILE") && filepath.IsAbs(home) &&
			paths.Within(s.Root, paths.Resolved(home))
	})
}

// pathOf gives an absolute path as git names it. It is empty for the top, and for what is outside.
func (s source) pathOf(absolute string) string {
	path, inside := paths.ResolvedBelow(s.Root, absolute)
	if path == "." || !inside {
		return ""
	}
	return filepath.ToSlash(path)
}

// pathsOf gives those of some absolute paths that are below the top, as git names them.
func (s source) pathsOf(absolutes []string) (inside []string) {
	for _, one := range absolutes {
		if path := s.pathOf(one); path != "" {
			inside = append(inside, path)
		}
	}
	return union(inside)
}

func (s source) absolutePaths(inside []string) (absolutes []string) {
	for _, path := range inside {
		absolutes = append(absolutes, filepath.Join(s.Root, path))
	}
	return absolutes
}

func (s source) git(environ []string) git.Trusted {
	repo := git.Trusted{Dir: s.Root, Environ: orOwn(environ)}
	if s.Root == s.GitDir {
		// This is a submodule that is not checked out.
		return repo.With("GIT_DIR="+s.GitDir, "GIT_WORK_TREE="+s.Root)
	}
	return repo.With("GIT_CEILING_DIRECTORIES=" + filepath.Dir(s.Root))
}

// snapshot is a source as it was at one time.
type snapshot struct {
	source
	// refs are its branches, tags and remote-tracking refs. aliases are the symbolic ones, such as origin/HEAD.
	refs    refs
	aliases map[string]string
	changes refs
	// checkedOut is empty if HEAD is detached, or its branch has no commit.
	checkedOut string
	settings   git.Settings
}

func (s source) read(ctx context.Context, environ []string) (now snapshot, _ error) {
	var settings git.Settings
	var group errgroup.Group
	group.Go(func() (err error) {
		settings, err = s.readSettings(ctx, environ)
		return err
	})
	now, err := s.readRefs(ctx, environ)
	err = cmp.Or(err, group.Wait())
	if err == nil {
		now.settings = settings
	}
	return now, err
}

func (s source) readRefs(ctx context.Context, environ []string) (snapshot, error) {
	now := snapshot{source: s, refs: refs{}, aliases: map[string]string{}, changes: refs{}}
	listing, err := s.git(environ).Output(ctx, "", "for-each-ref",
		"--format=%(objectname)%00%(refname)%00%(symref)%00%(HEAD)", branchRefs, tagRefs, trackingRefs, changeRefs)
	for line := range strings.Lines(listing) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		if len(parts) != 4 {
			continue
		}
		switch hash, name, target := parts[0], parts[1], parts[2]; {
		case target != "":
			now.aliases[name] = target
		case strings.HasPrefix(name, changeRefs):
			now.changes[name] = hash
		default:
			now.refs[name] = hash
		}
		if parts[3] == "*" {
			now.checkedOut = strings.TrimPrefix(parts[1], branchRefs)
		}
	}
	return now, err
}

// readSettings counts as local whatever only this repository gets from the owner's files, through includeIf.
func (s source) readSettings(ctx context.Context, environ []string) (git.Settings, error) {
	all, err := git.ReadSettings(ctx, environ, s.GitDir)
	if err != nil || len(all.Named("includeif")) == 0 {
		return all, err
	}
	everywhere, err := git.ReadSettings(ctx, environ, "")
	files := set{}
	for _, one := range everywhere {
		files[one.File] = true
	}
	for i, one := range all {
		all[i].IsLocal = one.IsLocal || one.File != "" && !files[one.File]
	}
	return all, err
}

// remotes lists the names of the remotes, origin first.
func (s snapshot) remotes() (names []string) {
	seen := set{}
	for _, one := range s.settings.Named("remote.*.url") {
		switch name := one.Subsection; {
		case seen[name]:
		case name == "origin":
			names = append([]string{name}, names...)
		default:
			names = append(names, name)
		}
		seen[one.Subsection] = true
	}
	return names
}

// fetch runs git fetch in the owner's repository, and changes nothing there but objects and the refs that args name.
func (s source) fetch(ctx context.Context, environ []string, input string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"}
	_, err := s.git(environ).Output(ctx, input, append(fetch, args...)...)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		failure.Said = credential.WithoutLogins(failure.Said)
	}
	return err
}

// fetchBranches brings remote-tracking refs up to date. A branch that the remote lacks is no error.
func (s source) fetchBranches(ctx context.Context, environ []string, remote string, branches []string) error {
	args := []string{"--", remote}
	for _, branch := range branches {
		// Unlike a name, a pattern may match nothing.
		args = append(args, "+"+branchRefs+branch+"*:"+trackingRefs+remote+"/"+branch+"*")
	}
	return s.fetch(ctx, environ, "", args...)
}

// fetchObjects fetches what a partial clone lacks.
func (s source) fetchObjects(ctx context.Context, environ []string, remote string, hashes []string) error {
	// A remote that is told which commits we have takes it that we have their files too.
	environ = append(slices.Clone(orOwn(environ)), "GIT_CONFIG_PARAMETERS='fetch.negotiationAlgorithm=noop'")
	return s.fetch(ctx, environ, joined(hashes, "\n"), "--filter=blob:none", "--stdin", "--", remote)
}
