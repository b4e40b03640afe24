package box

import (
	"cmp"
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
	// all are sorted by the length of their paths, and lifted counts the Lifts in force for each path.
	all    []Mount
	lifted map[string]int
}

func watchGuards(tree *fileTree, mounts []Mount) (*guards, error) {
	g := &guards{tree: tree, lifted: map[string]int{}}
	g.all = slices.DeleteFunc(slices.Clone(mounts), func(mount Mount) bool { return !mount.Guard || !mount.Watch })
	slices.SortStableFunc(g.all, func(a, b Mount) int { return cmp.Compare(len(a.Path), len(b.Path)) })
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
	for _, mount := range g.all {
		if !paths.Within(path, mount.Path) || g.lifted[mount.Path] > 0 || g.isMounted(mount) {
			continue
		}
		// The file may be gone again by now, and its next version brings its own event.
		if err := g.tree.mount(mount); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return g.tree.seal()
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

func (g *guards) lift(path string) error {
	g.mu.Lock()
	covering := g.covering(path)
	var err error
	for _, mount := range covering {
		g.lifted[mount.Path]++
		if g.isMounted(mount) {
			err = errors.Join(err, unix.Unmount(mount.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW))
		}
	}
	g.mu.Unlock()
	// The guards below a folder's went with it.
	return errors.Join(err, g.putBack("/"))
}

func (g *guards) restore(path string) error {
	g.mu.Lock()
	for _, mount := range g.covering(path) {
		g.lifted[mount.Path]--
	}
	g.mu.Unlock()
	return g.putBack("/")
}

// covering gives the guards that Lift removes. One with a Source stays, since it is there in place of a secret.
func (g *guards) covering(path string) []Mount {
	return slices.DeleteFunc(slices.Clone(g.all), func(mount Mount) bool {
		return mount.Source != "" || !paths.Within(mount.Path, path)
	})
}
