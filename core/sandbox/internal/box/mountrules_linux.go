package box

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// supervisedMounts are those that Landlock cannot keep. It has no exceptions inside a folder in which programs make
// files, and cannot show one file in place of another. The mounts must be narrowed.
func supervisedMounts(mounts []Mount) (supervised []Mount) {
	for _, mount := range mounts {
		isRestricted := mount.Kind != Writable || mount.NoLinks
		if isRestricted && writableAbove(mounts, mount.Path) != 0 || mount.Guard && mount.Source != "" {
			supervised = append(supervised, mount)
		}
	}
	return supervised
}

// writableAbove gives the rights of the writable mounts that a path is below.
func writableAbove(mounts []Mount, path string) (rights access) {
	for _, mount := range mounts {
		if mount.Kind == Writable && mount.Path != path && paths.Within(mount.Path, path) {
			rights |= rightsOf(mount)
		}
	}
	return rights
}

// mountRules answers the supervisor's questions about paths. Paths are enough, because it lets nothing be renamed or
// linked that has a rule of its own. Case is ignored, as some file systems do.
type mountRules struct {
	// mounts are all of the box's, by length, and supervised some of them. Their paths are in lower case.
	mounts, supervised []Mount

	mu sync.Mutex
	// lifts are those in force.
	lifts []liftedPath
}

func newMountRules(mounts []Mount) *mountRules {
	r := &mountRules{mounts: narrowed(mounts)}
	for i := range r.mounts {
		r.mounts[i].Path = strings.ToLower(r.mounts[i].Path)
	}
	r.supervised = supervisedMounts(r.mounts)
	return r
}

// pathOf gives the real path of a file, or of a name in a folder, in lower case.
func pathOf(file handle, name string) (string, error) {
	path, err := os.Readlink(file.path())
	// The owner may have saved a secret anew since it was found.
	return strings.ToLower(filepath.Join(strings.TrimSuffix(path, " (deleted)"), name)), err
}

// at gives the mount that decides about a path. A file that the machine also has at a path outside the box's mounts
// counts as hidden there, since Landlock would let it be opened at both.
func (r *mountRules) at(path string) Mount {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, mount := range slices.Backward(r.mounts) {
		if paths.Within(mount.Path, path) && (!mount.Guard || !r.isLifted(mount, path)) {
			return mount
		}
	}
	isOnDisk := filepath.IsAbs(path) && !slices.ContainsFunc([]string{"/proc/", "/dev/", "/memfd:"},
		func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	if isOnDisk {
		return Mount{Kind: Hidden}
	}
	return Mount{Kind: Writable}
}

// mayChange allows a plain file to be made, written or removed at a path.
func (r *mountRules) mayChange(path string) error {
	if mount := r.at(path); mount.Kind != Writable || mount.Guard {
		return unix.EACCES
	}
	return nil
}

// mayArrange allows anything to be moved or linked from or to a path.
func (r *mountRules) mayArrange(path string) error {
	holdsRule := func(mount Mount) bool { return mount.Path != path && paths.Within(path, mount.Path) }
	if r.at(path).NoLinks || slices.ContainsFunc(r.supervised, holdsRule) {
		return unix.EACCES
	}
	return r.mayChange(path)
}

// liftedPath is one Lift under Landlock. Its paths are in lower case.
type liftedPath struct {
	path string
	// beside are the other entries of the guarded folders that the path is in. They stay guarded.
	beside []string
}

// isLifted reports whether a Lift has removed a guard from a path. The caller holds mu.
func (r *mountRules) isLifted(guard Mount, path string) bool {
	return guard.Source == "" && slices.Contains(r.supervised, guard) &&
		slices.ContainsFunc(r.lifts, func(lifted liftedPath) bool {
			return paths.Within(guard.Path, lifted.path) &&
				!slices.ContainsFunc(lifted.beside, func(other string) bool { return paths.Within(other, path) })
		})
}

func (r *mountRules) lift(path string) error {
	lifted := liftedPath{path: strings.ToLower(path)}
	isGuarded := func(folder string) bool {
		return slices.ContainsFunc(r.supervised, func(mount Mount) bool {
			return mount.Guard && paths.Within(mount.Path, strings.ToLower(folder))
		})
	}
	for ; path != "/" && isGuarded(filepath.Dir(path)); path = filepath.Dir(path) {
		entries, err := os.ReadDir(filepath.Dir(path))
		if err = ignoreMissing(err); err != nil {
			return err
		}
		for _, entry := range entries {
			if other := filepath.Join(filepath.Dir(path), entry.Name()); other != path {
				lifted.beside = append(lifted.beside, strings.ToLower(other))
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lifts = append(r.lifts, lifted)
	return nil
}

func (r *mountRules) restore(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.lifts, func(lifted liftedPath) bool { return lifted.path == strings.ToLower(path) })
	if at >= 0 {
		r.lifts = slices.Delete(r.lifts, at, at+1)
	}
	return nil
}
