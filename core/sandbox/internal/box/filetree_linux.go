package box

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// fileTree is the mounts of a box.
type fileTree struct {
	root handle
	// machine is the machine's root. Once the box is built it is valid only if isExtensible.
	machine      handle
	isExtensible bool
	// covered is a folder in the box that another mount covers, so that only this process can reach it.
	covered handle
	// sources are the files of the guards and inner mounts that have a Source, by that path, kept below covered.
	sources map[string]handle
	// beneath are the folders that the guards with Watch cover, by their paths.
	beneath map[string]handle
	// cold are the overlays that could not be made.
	cold []ColdOverlay
	// inner are the innerMounts.
	inner []Mount
	// unsealed are the empty folders that stay writable until every mount below them has its place.
	unsealed []handle
}

const coveredPath = "/.covered"

// buildFileTree makes a new root with the spec's mounts, and moves this process into it.
func buildFileTree(spec Spec) (*fileTree, error) {
	t := &fileTree{isExtensible: spec.Extensible, sources: map[string]handle{}, beneath: map[string]handle{}}
	if err := t.begin(); err != nil {
		return nil, err
	}
	if err := t.mountDevices(spec.SharedMemory); err != nil {
		return nil, err
	}
	mounts := byLength(spec.Mounts)
	t.inner = innerMounts(mounts)
	for _, mount := range mounts {
		if err := t.mount(mount); err != nil {
			return nil, err
		}
	}
	if err := t.pinFolders(mounts); err != nil {
		return nil, err
	}
	return t, t.enter()
}

// begin mounts the new root over the old one. A path that starts at the old one's handle still leads through it.
func (t *fileTree) begin() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("make mounts private", err)
	}
	old, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	t.machine = handle(old)
	var kept handle
	if t.isExtensible {
		if kept, err = t.machine.clone(unix.MOUNT_ATTR_NOSUID); err != nil {
			return err
		}
	}
	if t.root, err = newEmptyFolder(); err != nil {
		return err
	}
	if t.covered, err = newEmptyFolder(); err != nil {
		return err
	}
	if err := errors.Join(t.root.attachTo(t.machine), t.covered.attachAt(t.root, coveredPath)); err != nil {
		return err
	}
	if t.isExtensible {
		t.machine.close()
		t.machine = kept
		return kept.attachAt(t.covered, "/machine")
	}
	return nil
}

// enter makes the new root this process's, and drops the old one.
func (t *fileTree) enter() error {
	if err := t.mount(Mount{Kind: Hidden, Path: coveredPath}); err != nil {
		return err
	}
	if err := t.seal(); err != nil {
		return err
	}
	if err := unix.Fchdir(int(t.root)); err != nil {
		return os.NewSyscallError("fchdir", err)
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return os.NewSyscallError("unmount the old root", err)
	}
	if t.isExtensible {
		return nil
	}
	t.machine.close()
	return t.root.makeReadOnly()
}

// seal makes the empty folders read-only, unless later mounts may need a place in them.
func (t *fileTree) seal() (err error) {
	for _, folder := range t.unsealed {
		if !t.isExtensible {
			err = errors.Join(err, folder.makeReadOnly())
		}
		folder.close()
	}
	t.unsealed = nil
	return err
}

func (t *fileTree) mount(mount Mount) (err error) {
	switch {
	case mount.Kind == Link:
		err = t.root.link(mount.Path, mount.Source)
	case mount.Guard:
		err = t.guard(mount)
	default:
		err = t.show(mount)
	}
	if err != nil {
		return fmt.Errorf("%s (%s): %w", mount.Path, mount.Kind, err)
	}
	return nil
}

func (t *fileTree) show(mount Mount) (err error) {
	var made handle
	switch {
	case mount.Kind == Hidden:
		made, err = newEmptyFolder()
	case slices.Contains(t.inner, mount):
		made, err = t.cloneSource(mount)
	case mount.Kind == Overlay:
		if made, err = t.newOverlay(mount); err != nil {
			t.cold = append(t.cold, ColdOverlay{Lower: mount.Lower, Error: err.Error()})
			made, err = t.machine.cloneAt(UpperOf(mount.Source), attributesOf(mount))
		}
	default:
		made, err = t.machine.cloneAt(mount.Source, attributesOf(mount))
	}
	if err != nil {
		return err
	}
	defer t.release(mount, made)
	return made.attachAt(t.root, mount.Path)
}

// release closes a mount's handle, unless seal still needs it.
func (t *fileTree) release(mount Mount, made handle) {
	if mount.Kind == Hidden && made.isDir() {
		t.unsealed = append(t.unsealed, made)
	} else {
		made.close()
	}
}

func attributesOf(mount Mount) uint64 {
	attributes := uint64(unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV)
	if mount.Kind == ReadOnly || mount.Kind == Hidden {
		attributes |= unix.MOUNT_ATTR_RDONLY
	}
	if mount.NoExec {
		attributes |= unix.MOUNT_ATTR_NOEXEC
	}
	if mount.NoLinks {
		attributes |= unix.MOUNT_ATTR_NOSYMFOLLOW
	}
	return attributes
}

func (t *fileTree) newOverlay(mount Mount) (handle, error) {
	// Without volatile, the end of a box would wait until the whole disk is written.
	options := []string{"userxattr", "volatile"}
	for _, layer := range [][2]string{
		{"upperdir", UpperOf(mount.Source)}, {"workdir", WorkOf(mount.Source)}, {"lowerdir", mount.Lower},
	} {
		folder, err := t.machine.create(layer[1], true)
		if err != nil {
			return 0, err
		}
		defer folder.close()
		options = append(options, fmt.Sprintf("%s=/proc/self/fd/%d", layer[0], folder))
	}
	return newFileSystem("overlay", int(attributesOf(mount)), options...)
}
