package box

import (
	"cmp"
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

// fileCall is a call about a file that the supervisor makes for a program. What it judges is the very file, or name in
// an open folder, that it then acts on.
type fileCall struct {
	caller
	rules     *mountRules
	arguments [6]uint64
}

// atCwd is unix.AT_FDCWD as an argument.
const atCwd = math.MaxUint64 + 1 + unix.AT_FDCWD

// changingCalls are all that add, remove or shorten a file by its path, besides open.
var changingCalls = map[uint32]func(fileCall) error{
	unix.SYS_MKDIRAT: fileCall.mkdir, unix.SYS_MKNODAT: fileCall.mknod, unix.SYS_SYMLINKAT: fileCall.symlink,
	unix.SYS_LINKAT: fileCall.link, unix.SYS_UNLINKAT: fileCall.unlink, unix.SYS_RENAMEAT2: fileCall.rename,
	unix.SYS_TRUNCATE: fileCall.truncate,
}

func (c fileCall) flags(index int) int { return int(int32(c.arguments[index])) }

// open serves openat(folder, path, flags, mode).
func (c fileCall) open() (handle, error) {
	path, err := c.text(c.arguments[1])
	if err != nil || path == "" {
		return 0, cmp.Or(err, error(unix.ENOENT))
	}
	return c.openPath(c.arguments[0], path, c.flags(2))
}

func (c fileCall) openPath(folder uint64, path string, flags int) (handle, error) {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	found, err := c.find(folder, path, flags&unix.O_NOFOLLOW == 0 && flags&exclusive != exclusive)
	if err != nil {
		return 0, err
	}
	defer found.close()
	switch {
	case found.name != "" && flags&unix.O_CREAT == 0:
		return 0, unix.ENOENT
	case found.name == "" && flags&exclusive == exclusive:
		return 0, unix.EEXIST
	case found.name == "":
		return c.reopen(found.handle, flags)
	}
	if err := found.check(c.rules.mayChange); err != nil {
		return 0, err
	}
	made, err := openIn(found.handle, found.name, flags|unix.O_EXCL, c.masked(c.arguments[3]))
	if errors.Is(err, unix.EEXIST) && flags&unix.O_EXCL == 0 {
		// Another program made the file meanwhile.
		return c.openPath(folder, path, flags)
	}
	return made, err
}

func (c fileCall) reopen(file handle, flags int) (handle, error) {
	path, err := pathOf(file, "")
	if err != nil {
		return 0, err
	}
	mount, source := c.rules.at(path), file.path()
	isChange := flags&unix.O_ACCMODE != unix.O_RDONLY || flags&unix.O_TRUNC != 0
	switch kind := file.fileType(); {
	case kind == unix.S_IFLNK:
		return 0, unix.ELOOP
	case kind == unix.S_IFDIR:
		// The names in a folder are no secret.
	case mount.Kind == Hidden || isChange && mount.Kind != Writable:
		return 0, unix.EACCES
	case mount.Guard && mount.Source != "":
		source = mount.Source
	}
	return openIn(unix.AT_FDCWD, source, flags&^(unix.O_CREAT|unix.O_NOFOLLOW), 0)
}

func (e entry) check(may func(path string) error) error {
	path, err := pathOf(e.handle, e.name)
	if err != nil {
		return err
	}
	return may(path)
}

// makeAt serves a call that makes a file, whose folder and path are the arguments at index.
func (c fileCall) makeAt(index int, may func(path string) error, create func(folder int, name string) error) error {
	at, err := c.entryAt(c.arguments[index], c.arguments[index+1])
	if err != nil {
		return err
	}
	defer at.close()
	if err := at.check(may); err != nil {
		if unix.Fstatat(int(at.handle), at.name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil {
			return unix.EEXIST
		}
		return err
	}
	return create(int(at.handle), at.name)
}

func (c fileCall) mkdir() error {
	return c.makeAt(0, c.rules.mayChange, func(folder int, name string) error {
		return unix.Mkdirat(folder, name, c.masked(c.arguments[2]))
	})
}

func (c fileCall) mknod() error {
	return c.makeAt(0, c.rules.mayArrange, func(folder int, name string) error {
		return unix.Mknodat(folder, name, c.masked(c.arguments[2]), c.flags(3))
	})
}

func (c fileCall) symlink() error {
	target, err := c.text(c.arguments[0])
	if err != nil {
		return err
	}
	return c.makeAt(1, c.rules.mayArrange, func(folder int, name string) error {
		return unix.Symlinkat(target, folder, name)
	})
}

func (c fileCall) link() error {
	path, err := c.text(c.arguments[1])
	if err != nil {
		return err
	}
	old, err := c.find(c.arguments[0], path, c.flags(4)&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	defer old.close()
	if old.name != "" {
		return unix.ENOENT
	}
	if old.check(c.rules.mayArrange) != nil {
		// Programs answer this by copying the file, if they may read it.
		return unix.EXDEV
	}
	return c.makeAt(2, c.rules.mayArrange, func(folder int, name string) error {
		return unix.Linkat(unix.AT_FDCWD, old.path(), folder, name, unix.AT_SYMLINK_FOLLOW)
	})
}

// existingAt gives the entry that the arguments at index name, if it may be changed.
func (c fileCall) existingAt(index int, may func(path string) error) (entry, error) {
	at, err := c.entryAt(c.arguments[index], c.arguments[index+1])
	if err != nil {
		return entry{}, err
	}
	if err := at.check(may); err != nil {
		defer at.close()
		return entry{}, cmp.Or(unix.Fstatat(int(at.handle), at.name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW), err)
	}
	return at, nil
}

func (c fileCall) unlink() error {
	at, err := c.existingAt(0, c.rules.mayChange)
	if err != nil {
		return err
	}
	defer at.close()
	return unix.Unlinkat(int(at.handle), at.name, c.flags(2))
}

func (c fileCall) rename() error {
	from, err := c.existingAt(0, c.rules.mayArrange)
	if err != nil {
		return err
	}
	defer from.close()
	to, err := c.entryAt(c.arguments[2], c.arguments[3])
	if err != nil {
		return err
	}
	defer to.close()
	if err := to.check(c.rules.mayArrange); err != nil {
		return err
	}
	return unix.Renameat2(int(from.handle), from.name, int(to.handle), to.name, uint(c.flags(4)))
}

func (c fileCall) truncate() error {
	path, err := c.text(c.arguments[0])
	if err != nil {
		return err
	}
	file, err := c.openPath(atCwd, path, unix.O_WRONLY|unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer file.close()
	return unix.Ftruncate(int(file), int64(c.arguments[1]))
}
