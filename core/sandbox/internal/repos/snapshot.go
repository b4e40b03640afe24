// Package repos keeps a run from leaving anything in a git repository that git would later execute for the owner.
//
// A Snapshot records the files that steer git, in every folder that the run can change. The sandbox covers those that
// exist, where the system lets it. What it cannot cover, such as a new file or a new repository, is undone by a sweep.
// The package also says which settings a run may see.
package repos

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Scope says which repositories a run can change. All paths are real.
type Scope struct {
	// Dir is the job's folder. The repository that it is in counts too, if ShowsCheckout accepts its top folder.
	Dir           string
	ShowsCheckout func(root string) bool
	// Copy is the private copy that Dir is in.
	Copy disk.Copy
	// Writable are the other folders that the run can change, and Hidden what it cannot see in any of them.
	Writable, Hidden []string
	// Environ is the owner's environment, and Home their home folder.
	Environ []string
	Home    string
	// GuardsSettings says that the run works on copies of the config files. Otherwise git needs to write the real ones.
	GuardsSettings bool
}

// Repository is one git folder, as it was before any run could change it.
type Repository struct {
	// Root is its checkout. It is empty if there is none that the run sees.
	Root              string
	GitDir, CommonDir string
	// Settings are all that apply to it, the owner's global ones too.
	Settings git.Settings
	// Unread is why there are none. The repository's files are guarded and swept all the same.
	Unread error
	// LFS has the server of large files that the checkout's .lfsconfig names.
	LFS git.Settings
	// Hooks is the real folder that core.hooksPath names, or "".
	Hooks string
	// Lenders are the folders of objects that it borrows.
	Lenders []string

	// original is the owner's repository, if this one is in a private copy.
	original *Repository
}

// Owners gives the repository that has the owner's remotes, login and identity for this one.
func (r Repository) Owners() Repository {
	if r.original != nil {
		return *r.original
	}
	return r
}

// Snapshot is the state of some folders before a run. Its stored fields are all that a sweep needs.
type Snapshot struct {
	// Areas are the folders that the run can change, none within another unless a hidden one lies between.
	Areas   []string `json:"areas"`
	Hidden  []string `json:"hidden"`
	GitDirs []string `json:"git_dirs"`
	// Copy is the top of the run's private copy, or "".
	Copy string `json:"copy,omitempty"`
	// Named are the files and folders that settings lead git to: hooks, included settings and programs.
	Named []string `json:"named"`
	// Guarded are the files and folders that the sandbox keeps from being changed.
	Guarded []string        `json:"guarded"`
	Files   map[string]file `json:"files"`

	// Repositories begin with the job's own, if it has one.
	Repositories []Repository `json:"-"`
	// Embedded are the git folders that are part of some checkout's content, such as a test's fixture. Anybody may have
	// committed their settings, so those are never obeyed. They are swept like repositories that a run has made.
	Embedded []string `json:"-"`
	// Own is the job's repository, or nil.
	Own *Repository `json:"-"`
	// Global are the settings that apply outside any repository.
	Global git.Settings `json:"-"`

	storedAt string
}

// take records a scope. Where an open snapshot covers a path, the disk may hold another run's work, so that snapshot
// is believed instead.
func take(ctx context.Context, scope Scope, open []*Snapshot) (*Snapshot, error) {
	s := &Snapshot{Hidden: scope.Hidden, Copy: scope.Copy.Root}
	// A job that needs no git must not depend on it. A repository's own Unread has the same error.
	s.Global, _ = git.ReadSettings(ctx, scope.Environ, "")
	own, hasOwn := enclosing(scope.Dir, open)
	hasOwn = hasOwn && scope.ShowsCheckout(own.Root)
	areas := append([]string{scope.Dir}, scope.Writable...)
	var found []Repository
	if hasOwn {
		areas, found = append(areas, own.Root, own.CommonDir, own.GitDir), []Repository{own}
	}
	s.addAreas(areas)

	seen := s.scan()
	found = append(found, seen.repositories()...)
	for _, one := range found {
		if one.isEmbeddedIn(found) {
			s.Embedded = append(s.Embedded, one.GitDir)
		} else if _, isKnown := s.find(one.GitDir); !isKnown && one.read(ctx, scope, open) {
			one.readOriginal(ctx, scope, open)
			s.Repositories, s.GitDirs = append(s.Repositories, one), append(s.GitDirs, one.GitDir)
			s.Named = append(s.Named, one.namedPaths(scope.Home)...)
		}
	}
	if hasOwn && len(s.Repositories) > 0 && s.Repositories[0].GitDir == own.GitDir {
		s.Own = &s.Repositories[0]
	}
	s.Named = append(s.Named, Repository{Settings: s.Global}.namedPaths(scope.Home)...)
	isOutOfPlace := func(path string) bool {
		holdsArea := func(area string) bool { return paths.Within(path, area) }
		return s.areaOf(path) == "" || slices.ContainsFunc(areas, holdsArea)
	}
	s.Named = slices.DeleteFunc(s.Named, isOutOfPlace)
	s.Named = core.Unique(append(s.Named, slices.DeleteFunc(s.linkedHooks(seen.files), isOutOfPlace)...))

	s.Files = seen.files
	maps.Copy(s.Files, s.scanNamed())
	// What only this snapshot names is in no open one, so there the disk must be believed.
	isLeftToEarlier := func(path string) bool {
		earlier := covering(open, path)
		return earlier != nil && (!paths.WithinAny(s.Named, path) || paths.WithinAny(earlier.Named, path))
	}
	maps.DeleteFunc(s.Files, func(path string, _ file) bool { return isLeftToEarlier(path) })
	for _, earlier := range slices.Backward(open) {
		for path, before := range earlier.Files {
			if s.areaOf(path) != "" {
				s.Files[path] = before
			}
		}
	}
	s.Guarded = slices.DeleteFunc(s.guardable(scope.GuardsSettings), func(path string) bool {
		return isLeftToEarlier(path) && !paths.WithinAny(covering(open, path).Guarded, path) &&
			!slices.Contains(s.GitDirs, path)
	})
	return s, ctx.Err()
}

// enclosing finds the repository that a folder is in.
func enclosing(dir string, open []*Snapshot) (Repository, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if earlier := covering(open, dir); earlier != nil {
			isHere := func(one Repository) bool { return one.Root == dir }
			if at := slices.IndexFunc(earlier.Repositories, isHere); at >= 0 {
				return earlier.Repositories[at], true
			}
		} else if one, ok := checkedOutAt(dir); ok {
			if earlier := covering(open, one.GitDir); earlier != nil {
				known, _ := earlier.find(one.GitDir)
				one.CommonDir = known.CommonDir
			}
			return one, one.CommonDir != ""
		}
		if dir == filepath.Dir(dir) {
			return Repository{}, false
		}
	}
}

func (s *Snapshot) find(gitDir string) (Repository, bool) {
	for _, one := range s.Repositories {
		if one.GitDir == gitDir {
			return one, true
		}
	}
	return Repository{}, false
}

// isEmbeddedIn reports whether this git folder lies in a checkout, and is no part of any checkout's own git folder.
func (r Repository) isEmbeddedIn(all []Repository) bool {
	var roots, gitDirs []string
	for _, one := range all {
		if one.Root != "" {
			roots, gitDirs = append(roots, one.Root), append(gitDirs, one.GitDir, one.CommonDir)
		}
	}
	return paths.WithinAny(roots, r.GitDir) && !paths.WithinAny(gitDirs, r.GitDir)
}

// read fills in all but the folders. It reports false for a repository that a run which is still working has made.
func (r *Repository) read(ctx context.Context, scope Scope, open []*Snapshot) bool {
	if earlier := covering(open, r.GitDir); earlier != nil {
		known, isKnown := earlier.find(r.GitDir)
		known.Root = r.Root
		*r = known
		return isKnown
	}
	r.Settings, r.Unread = git.ReadSettings(ctx, scope.Environ, r.GitDir)
	r.Hooks, r.Lenders = realPath(r.hooksPath(scope.Home)), r.borrowedObjects()
	if text, err := git.ReadFile(filepath.Join(r.Root, ".lfsconfig"), maxContent); err == nil && r.Root != "" {
		written, _ := git.ParseSettings(ctx, text)
		r.LFS = written.Named("lfs.url lfs.pushUrl")
	}
	return true
}

// readOriginal finds the repository of which this one is the private copy, if it is one.
func (r *Repository) readOriginal(ctx context.Context, scope Scope, open []*Snapshot) {
	if !scope.Copy.Holds(r.Root) || !r.HasDoor() || r.original != nil {
		return
	}
	root := scope.Copy.InOriginal(r.Root)
	if original, ok := enclosing(root, open); ok && original.Root == root && original.read(ctx, scope, open) {
		r.original, r.Unread = &original, cmp.Or(r.Unread, original.Unread)
	}
}

// checkedOutAt gives the repository whose top folder this is.
func checkedOutAt(root string) (Repository, bool) {
	repo, err := git.Open(root)
	if err != nil || repo.Root != root {
		return Repository{}, false
	}
	one := inFolder(realPath(repo.GitDir))
	one.Root = root
	_, err = os.Lstat(filepath.Join(one.GitDir, "HEAD"))
	return one, err == nil
}

func inFolder(gitDir string) Repository {
	return Repository{GitDir: gitDir, CommonDir: realPath((&git.Repo{GitDir: gitDir}).CommonDir())}
}

// linkedHooks gives the files that hooks are symbolic links to.
func (s *Snapshot) linkedHooks(files map[string]file) (targets []string) {
	for _, all := range []map[string]file{files, s.scanNamed()} {
		for path, found := range all {
			if found.isLink() && (paths.WithinAny(s.Named, path) || strings.Contains(path+"/", "/hooks/")) {
				targets = append(targets, realPath(path))
			}
		}
	}
	return targets
}

// guardable lists what steers git and exists now.
func (s *Snapshot) guardable(withSettings bool) (all []string) {
	all = slices.Clone(s.Named)
	for _, one := range s.Repositories {
		if one.GitDir != one.CommonDir && one.Root == "" {
			// Git would take this worktree for lost, and prune it.
			all = append(all, one.GitDir)
		}
		if one.Root != "" && one.GitDir != filepath.Join(one.Root, ".git") {
			all = append(all, filepath.Join(one.Root, ".git"))
		}
		for _, name := range steeringNames {
			if withSettings || !strings.HasPrefix(name, "config") {
				all = append(all, filepath.Join(one.GitDir, name))
			}
		}
	}
	return slices.DeleteFunc(all, func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode()&os.ModeSymlink != 0 || realPath(path) != path
	})
}

// CanChange reports whether a real path is in one of the areas.
func (s *Snapshot) CanChange(path string) bool { return s.areaOf(path) != "" }

// areaOf gives the area that a path is in, or "". An area ends at a hidden folder, as at the one that holds the private
// copies.
func (s *Snapshot) areaOf(path string) string {
	for _, area := range s.Areas {
		liesBetween := func(hidden string) bool {
			return hidden != path && hidden != area && paths.Within(hidden, path) && paths.Within(area, hidden)
		}
		if paths.Within(area, path) && !slices.ContainsFunc(s.Hidden, liesBetween) {
			return area
		}
	}
	return ""
}

func covering(open []*Snapshot, path string) *Snapshot {
	for _, one := range open {
		if one.areaOf(path) != "" {
			return one
		}
	}
	return nil
}

func (s *Snapshot) addAreas(folders []string) {
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() && !s.CanChange(folder) {
			s.Areas = append(s.Areas, folder)
		}
	}
}

func realPaths(all []string) (resolved []string) {
	for _, path := range all {
		resolved = append(resolved, realPath(path))
	}
	return resolved
}

// realPath follows the symbolic links in as much of an absolute path as exists. An empty path stays empty.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}
