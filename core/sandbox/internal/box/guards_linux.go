package box

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// guard covers what is at a guard's path, if anything is.
func (t *fileTree) guard(mount Mount) error {
	target, err := t.root.open(mount.Path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
		// What this process cannot find, the box's programs cannot find either.
		return nil
	}
	if err != nil {
		return err
	}
	defer target.close()
	return t.cover(mount, target)
}

// cover mounts a guard on the file or folder that is at its path.
func (t *fileTree) cover(mount Mount, target handle) (err error) {
	if mount.Watch && target.isDir() {
		kept, err := unix.FcntlInt(uintptr(target), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return os.NewSyscallError("dup", err)
		}
		if old, has := t.beneath[mount.Path]; has {
			old.close()
		}
		t.beneath[mount.Path] = handle(kept)
	}
	var cover handle
	switch {
	case mount.Kind == Hidden && target.isDir():
		cover, err = newEmptyFolder()
	case mount.Kind == Hidden:
		// A device on a mount that allows none cannot be opened, even by root.
		cover, err = t.root.cloneAt(os.DevNull, attributesOf(mount))
	case mount.Source == "":
		cover, err = target.clone(attributesOf(mount))
	default:
		cover, err = t.cloneSource(mount)
	}
	if err != nil {
		return err
	}
	defer t.release(mount, cover)
	return cover.attachTo(target)
}

// cloneSource keeps a mount's Source within reach, since it may be put back after the machine's root is gone.
func (t *fileTree) cloneSource(mount Mount) (handle, error) {
	source, isKept := t.sources[mount.Source]
	if !isKept {
		found, err := t.machine.open(mount.Source)
		if err != nil {
			return 0, err
		}
		defer found.close()
		if source, err = found.clone(0); err != nil {
			return 0, err
		}
		if err := source.attachAt(t.covered, "/source-"+strconv.Itoa(len(t.sources))); err != nil {
			return 0, err
		}
		t.sources[mount.Source] = source
	}
	return source.clone(attributesOf(mount))
}

// pinFolders keeps a run from renaming a folder above a guard, and making another one in its place. The kernel
// refuses to rename what has a mount on it anywhere in the namespace. These mounts are out of sight, because files
// cannot be renamed from one mount to another.
func (t *fileTree) pinFolders(mounts []Mount) error {
	for i, path := range foldersToPin(mounts) {
		folder, err := t.root.open(path)
		if err != nil {
			continue // There is no guard below a folder that is missing.
		}
		place := "/pin-" + strconv.Itoa(i)
		// The second mount lies on the first one's root, which is the folder.
		for range 2 {
			if err == nil {
				err = t.mountAlone(folder, place)
			}
		}
		folder.close()
		if err != nil {
			return fmt.Errorf("pin %s: %w", path, err)
		}
	}
	return nil
}

func (t *fileTree) mountAlone(folder handle, place string) error {
	cloned, err := unix.OpenTree(int(folder), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	view := handle(cloned)
	if errors.Is(err, unix.EINVAL) {
		// The machine has a mount below the folder, and that cannot be left out.
		view, err = folder.clone(0)
	}
	if err != nil {
		return err
	}
	defer view.close()
	return view.attachAt(t.covered, place)
}
