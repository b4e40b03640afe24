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
	// lifts are those in force.
	lifts []*openedPath
}

func watchGuards(tree *fileTree, mounts []Mount) (*guards, error) {
	g := &guards{tree: tree, inherited: map[string]bool{}}
	g.all = slices.DeleteFunc(slices.Clone(mounts), func(mount Mount) bool { return !mount.Guard || !mount.Watch })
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
	for _, mount := range g.all {
		if !paths.Within(path, mount.Path) || g.isLifted(mount) || g.isMounted(mount) {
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
