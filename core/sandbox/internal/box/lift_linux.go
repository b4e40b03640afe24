package box

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// openedPath is one Lift in a box that has mounts.
type openedPath struct {
	path string
	// removed are the paths of the guards that it has removed so far.
	removed []string
}

// lift removes the guards that cover a path, from the top down. Before a folder's guard goes, each of the folder's
// entries gets one of its own, so that no other file is uncovered.
func (g *guards) lift(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	opened := &openedPath{path: path}
	g.lifts = append(g.lifts, opened)
	// The guards above a writable exception do not cover what is in it.
	top := "/"
	for _, mount := range g.tree.inner {
		if mount.Kind == Writable && !mount.Guard && paths.Within(mount.Path, path) {
			top = mount.Path
		}
	}
	for {
		at := slices.IndexFunc(g.all, func(mount Mount) bool {
			// A guard with a Source stays, since it is there in place of a secret.
			return mount.Source == "" && paths.Within(mount.Path, path) && !paths.Within(mount.Path, top) &&
				!slices.Contains(opened.removed, mount.Path)
		})
		if at < 0 {
			return nil
		}
		mount := g.all[at]
		if mount.Path != path {
			if err := g.guardEntries(mount); err != nil {
				return errors.Join(err, g.tree.seal())
			}
		}
		opened.removed = append(opened.removed, mount.Path)
		// The guards below a folder's go with it.
		if err := errors.Join(g.unmountLifted(mount.Path), g.mountMissing(mount.Path)); err != nil {
			return err
		}
	}
}

func (g *guards) restore(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if at := slices.IndexFunc(g.lifts, func(opened *openedPath) bool { return opened.path == path }); at >= 0 {
		g.lifts = slices.Delete(g.lifts, at, at+1)
	}
	return g.mountMissing("/")
}

// isLifted reports whether a Lift has removed a guard, or the whole folder's that it stands for.
func (g *guards) isLifted(mount Mount) bool {
	return mount.Source == "" && slices.ContainsFunc(g.lifts, func(opened *openedPath) bool {
		isPart := g.inherited[mount.Path] && paths.Within(opened.path, mount.Path)
		return slices.Contains(opened.removed, mount.Path) || isPart && slices.Contains(opened.removed, opened.path)
	})
}

// givesWayToLift reports whether an exception would keep read-only what a Lift opens.
func (g *guards) givesWayToLift(mount Mount) bool {
	return mount.Kind == ReadOnly && !mount.Guard && slices.ContainsFunc(g.lifts, func(opened *openedPath) bool {
		return paths.Within(mount.Path, opened.path) || paths.Within(opened.path, mount.Path)
	})
}

func (g *guards) unmountLifted(path string) (err error) {
	for _, mount := range g.all {
		if paths.Within(path, mount.Path) && g.isLifted(mount) && g.isMounted(mount) {
			err = errors.Join(err, unmount(mount))
			g.noteFallen(mount.Path)
		}
	}
	return err
}

// guardEntries guards each entry of a guarded folder, beneath that folder's guard.
func (g *guards) guardEntries(parent Mount) error {
	folder, isCovered := g.tree.beneath[parent.Path]
	if !isCovered || !g.isMounted(parent) {
		var err error
		if folder, err = g.tree.root.open(parent.Path); err != nil {
			return ignoreMissing(err)
		}
		defer folder.close()
	}
	names, err := folder.list()
	if err != nil {
		return ignoreMissing(err)
	}
	defer func() { g.all = byLength(g.all) }()
	for _, name := range names {
		path := filepath.Join(parent.Path, name)
		at := slices.IndexFunc(g.all, func(mount Mount) bool { return mount.Path == path })
		if at < 0 {
			at, g.inherited[path] = len(g.all), true
			g.all = append(g.all, Mount{Kind: parent.Kind, Path: path, Guard: true, Watch: true})
		}
		entry, err := folder.open("/" + name)
		if err == nil {
			if !g.isLifted(g.all[at]) && !entry.isMountRoot() {
				err = g.tree.cover(g.all[at], entry)
			}
			entry.close()
		}
		if err = ignoreMissing(err); err != nil {
			return err
		}
	}
	return nil
}

// ignoreMissing drops the error about a file that is not there, and so needs no guard.
func ignoreMissing(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

// list gives the names in a folder, even if another mount covers it.
func (h handle) list() ([]string, error) {
	opened, err := unix.Openat(int(h), ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(opened), "folder")
	defer folder.Close()
	return folder.Readdirnames(-1)
}
