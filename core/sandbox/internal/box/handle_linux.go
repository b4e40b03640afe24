package box

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// handle is a descriptor of a file or a mount. Mounts are made through handles and never through paths, because a
// run may be changing the folders meanwhile.
type handle int

func (h handle) close() { unix.Close(int(h)) }

// path names this very file to a call that takes no descriptor.
func (h handle) path() string { return "/proc/self/fd/" + strconv.Itoa(int(h)) }

// open finds a path that starts at this handle. It follows no symbolic link; a link at the end is itself opened.
func (h handle) open(path string) (handle, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	opened, err := unix.Openat2(int(h), cmp.Or(strings.TrimLeft(path, "/"), "."), how)
	return handle(opened), err
}

// create is open, but first makes what is missing: folders on the way, and at the end a folder or an empty file.
func (h handle) create(path string, isDir bool) (handle, error) {
	if opened, err := h.open(path); !errors.Is(err, unix.ENOENT) {
		return opened, err
	}
	parent, err := h.create(filepath.Dir(path), true)
	if err != nil {
		return 0, err
	}
	defer parent.close()
	name := filepath.Base(path)
	if isDir {
		err = unix.Mkdirat(int(parent), name, 0o755)
	} else {
		err = unix.Mknodat(int(parent), name, unix.S_IFREG|0o644, 0)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return 0, err
	}
	return parent.open(name)
}

// link makes a symbolic link, unless something is at its path.
func (h handle) link(path, text string) error {
	if present, err := h.open(path); err == nil {
		present.close()
		return nil
	}
	parent, err := h.create(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer parent.close()
	return unix.Symlinkat(text, int(parent), filepath.Base(path))
}

func (h handle) fileType() uint32 {
	var stat unix.Stat_t
	// This cannot fail for an open descriptor.
	_ = unix.Fstat(int(h), &stat)
	return stat.Mode & unix.S_IFMT
}

func (h handle) isDir() bool { return h.fileType() == unix.S_IFDIR }

func (h handle) isMountRoot() bool {
	var stat unix.Statx_t
	err := unix.Statx(int(h), "", unix.AT_EMPTY_PATH, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

// clone gives a new mount, not yet attached anywhere, of this file and all that is mounted below it.
func (h handle) clone(attributes uint64) (handle, error) {
	const recursive = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(int(h), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|recursive)
	if err != nil {
		return 0, os.NewSyscallError("open_tree", err)
	}
	if err := unix.MountSetattr(tree, "", recursive, &unix.MountAttr{Attr_set: attributes}); err != nil {
		unix.Close(tree)
		return 0, os.NewSyscallError("mount_setattr", err)
	}
	return handle(tree), nil
}

// cloneAt is clone for a path that starts at this handle.
func (h handle) cloneAt(path string, attributes uint64) (handle, error) {
	source, err := h.open(path)
	if err != nil {
		return 0, err
	}
	defer source.close()
	if source.fileType() == unix.S_IFLNK {
		return 0, unix.ELOOP
	}
	return source.clone(attributes)
}

// attachTo mounts this mount over a file or folder. The handle then still names it.
func (h handle) attachTo(target handle) error {
	const flags = unix.MOVE_MOUNT_F_EMPTY_PATH | unix.MOVE_MOUNT_T_EMPTY_PATH
	return os.NewSyscallError("move_mount", unix.MoveMount(int(h), "", int(target), "", flags))
}

// attachAt is attachTo for a path that starts at root, and is made if it is missing.
func (h handle) attachAt(root handle, path string) error {
	target, err := root.create(path, h.isDir())
	if err != nil {
		return err
	}
	defer target.close()
	return h.attachTo(target)
}

// makeReadOnly affects this mount, and none below it.
func (h handle) makeReadOnly() error {
	attributes := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(int(h), "", unix.AT_EMPTY_PATH, attributes))
}

// newFileSystem gives a mount that is not yet attached. An option is a name, or a name and a value joined by "=".
func newFileSystem(kind string, attributes int, options ...string) (handle, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, os.NewSyscallError("fsopen "+kind, err)
	}
	defer unix.Close(context)
	for _, option := range options {
		if name, value, hasValue := strings.Cut(option, "="); hasValue {
			err = unix.FsconfigSetString(context, name, value)
		} else {
			err = unix.FsconfigSetFlag(context, name)
		}
		if err != nil {
			return 0, os.NewSyscallError(kind+" "+option, err)
		}
	}
	if err := unix.FsconfigCreate(context); err != nil {
		return 0, os.NewSyscallError("create "+kind, err)
	}
	mount, err := unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attributes|unix.MOUNT_ATTR_NOSUID)
	return handle(mount), os.NewSyscallError("mount "+kind, err)
}

func newEmptyFolder() (handle, error) {
	return newFileSystem("tmpfs", unix.MOUNT_ATTR_NODEV, "mode=755")
}
