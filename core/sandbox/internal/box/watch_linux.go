package box

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// guards keeps a box's guards in place. A mount falls off when its file is replaced from outside the box, as editors
// and git do when they save.
type guards struct {
	tree *fileTree

	mu sync.Mutex
	// all are sorted by the length of their paths.
	all []Mount
	// inherited has the paths of the guards that were made to stand for a part of a folder's.
	inherited map[string]bool
	// fallen has the paths of the inner mounts that have come off with a guard.
	fallen map[string]bool
	// lifts are those in force.
	lifts []*openedPath
}

func watchGuards(tree *fileTree, mounts []Mount) (*guards, error) {
	g := &guards{tree: tree, inherited: map[string]bool{}, fallen: map[string]bool{}}
	g.all = slices.DeleteFunc(slices.Clone(mounts), func(mount Mount) bool { return !mount.isWatched() })
	g.all = byLength(g.all)
	if len(g.all) == 0 {
		return g, nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch the protected files (raise fs.inotify.max_user_instances): %w", err)
	}
	for _, mount := range g.all {
		err := watcher.Add(filepath.Dir(mount.Path))
		if errors.Is(err, unix.ENOSPC) {
			return nil, fmt.Errorf("watch %s (raise fs.inotify.max_user_watches): %w", mount.Path, err)
		}
	}
	go g.follow(watcher)
	// A file may have been replaced before its folder was watched.
	return g, g.putBack("/")
}

func (g *guards) follow(watcher *fsnotify.Watcher) {
	for {
		var err error
		select {
		case event := <-watcher.Events:
			if event.Has(fsnotify.Create) {
				err = g.putBack(event.Name)
			}
		case <-watcher.Errors:
			// Events were lost.
			err = g.putBack("/")
		}
		if err != nil {
			// A box that cannot keep a secret covered must not go on.
			fmt.Fprintln(os.Stderr, "veglia:", err)
			syscall.Exit(1)
		}
	}
}

// putBack mounts the guards at and below a path that have fallen off.
func (g *guards) putBack(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mountMissing(path)
}

// mountMissing is putBack for a caller that holds mu.
func (g *guards) mountMissing(path string) error {
	// Every new file beside a guard brings an event, so only what is concerned is sorted.
	isElsewhere := func(mount Mount) bool { return !paths.Within(path, mount.Path) }
	for _, mount := range byLength(slices.DeleteFunc(slices.Concat(g.all, g.tree.inner), isElsewhere)) {
		var err error
		switch {
		case mount.isWatched() && !g.isLifted(mount) && !g.isMounted(mount):
			err = g.mountGuard(mount)
		case !mount.isWatched() && g.fallen[mount.Path] && !g.givesWayToLift(mount):
			delete(g.fallen, mount.Path)
			err = g.tree.mount(mount)
		}
		// The file may be gone again by now, and its next version brings its own event.
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return g.tree.seal()
}

// mountGuard first takes off the inner mounts that the guard would bury, since they must be on top of it.
func (g *guards) mountGuard(guard Mount) error {
	for _, mount := range slices.Backward(g.tree.inner) {
		isBuried := paths.Within(guard.Path, mount.Path) && !mount.Guard && !g.fallen[mount.Path]
		if isBuried && g.isMounted(mount) {
			if err := unmount(mount); err != nil {
				return err
			}
		}
	}
	err := g.tree.mount(guard)
	if g.isMounted(guard) {
		g.noteFallen(guard.Path)
	}
	return err
}

func (g *guards) noteFallen(folder string) {
	for _, mount := range g.tree.inner {
		if paths.Within(folder, mount.Path) {
			g.fallen[mount.Path] = true
		}
	}
}

func unmount(mount Mount) error {
	return unix.Unmount(mount.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
}

func (g *guards) isMounted(mount Mount) bool {
	target, err := g.tree.root.open(mount.Path)
	if err != nil {
		return false
	}
	defer target.close()
	return target.isMountRoot()
}

// add is here because the watcher changes the same tree.
func (g *guards) add(mount Mount) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.tree.isExtensible {
		return errors.ErrUnsupported
	}
	return errors.Join(g.tree.mount(mount), g.tree.seal())
}
