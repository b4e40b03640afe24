package box

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// caller is the thread of one of the box's programs that waits in a system call. Its methods find files as the kernel
// would for that thread.
type caller uint32

// own gives the path of one of the caller's files under /proc.
func (c caller) own(name string) string { return fmt.Sprintf("/proc/%d/%s", c, name) }

// text reads a path from the caller's memory.
func (c caller) text(address uint64) (string, error) {
	memory, err := openIn(unix.AT_FDCWD, c.own("mem"), unix.O_RDONLY, 0)
	if err != nil {
		return "", err
	}
	defer memory.close()
	for _, size := range []int{256, unix.PathMax} {
		buffer := make([]byte, size)
		read, err := unix.Pread(int(memory), buffer, int64(address))
		if err != nil {
			return "", unix.EFAULT
		}
		if text, _, isWhole := bytes.Cut(buffer[:read], []byte{0}); isWhole {
			return string(text), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// status gives a field of the caller's status under /proc.
func (c caller) status(name string) string {
	// With no status the caller is gone, and needs no answer.
	text, _ := os.ReadFile(c.own("status"))
	_, rest, _ := strings.Cut(string(text), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// masked gives the mode of a file that the caller makes.
func (c caller) masked(mode uint64) uint32 {
	umask, _ := strconv.ParseUint(c.status("Umask"), 8, 32)
	return uint32(mode &^ umask)
}

// entry is a name in a folder. If the name is empty, it is the file that the handle names.
type entry struct {
	handle
	name string
}

// entryAt gives the folder of a path, and its last name with any slashes after it. folder is the caller's descriptor at
// which a relative path starts.
func (c caller) entryAt(folder, address uint64) (entry, error) {
	path, err := c.text(address)
	if err != nil {
		return entry{}, err
	}
	if path == "" {
		return entry{}, unix.ENOENT
	}
	cut := strings.LastIndex(strings.TrimRight(path, "/"), "/") + 1
	if strings.Trim(path, "/") == "" {
		path, cut = "/.", 1
	}
	parent, err := c.find(folder, path[:cut]+".", true)
	return entry{parent.handle, path[cut:]}, err
}

// find gives the file at a path. If only its last name is missing, it gives the folder and that name. The kernel cannot
// be left to follow the links, since /proc/self would be this process.
func (c caller) find(folder uint64, path string, followsLast bool) (entry, error) {
	at, err := c.start(int32(folder), path)
	if err != nil || path == "" {
		return entry{handle: at}, err
	}
	if direct, err := at.open(path); err == nil {
		if direct.fileType() != unix.S_IFLNK {
			at.close()
			return entry{handle: direct}, nil
		}
		direct.close()
	}
	for rest, links := path, 0; rest != ""; {
		name, after, hasSlash := strings.Cut(strings.TrimLeft(rest, "/"), "/")
		if rest = after; hasSlash && strings.Trim(after, "/") == "" {
			rest = "."
		}
		next, err := openIn(at, name, unix.O_PATH|unix.O_NOFOLLOW, 0)
		if errors.Is(err, unix.ENOENT) && rest == "" {
			return entry{at, name}, nil
		}
		if err == nil && next.fileType() == unix.S_IFLNK && (rest != "" || followsLast) {
			next.close()
			if links++; links > maxLinks {
				err = unix.ELOOP
			} else {
				next, rest, err = c.follow(at, name, rest)
			}
		}
		if at.close(); err != nil {
			return entry{}, err
		}
		at = next
	}
	return entry{handle: at}, nil
}

// start gives the folder at which a path begins.
func (c caller) start(folder int32, path string) (handle, error) {
	start := c.own("fd/" + strconv.Itoa(int(folder)))
	if strings.HasPrefix(path, "/") {
		start = "/"
	} else if folder == unix.AT_FDCWD {
		start = c.own("cwd")
	}
	return openIn(unix.AT_FDCWD, start, unix.O_PATH, 0)
}

// follow gives where the search goes on after a link, and with which path.
func (c caller) follow(folder handle, link, rest string) (_ handle, path string, err error) {
	var system unix.Statfs_t
	isInProc := unix.Fstatfs(int(folder), &system) == nil && system.Type == unix.PROC_SUPER_MAGIC
	switch {
	case isInProc && link == "self":
		path = c.status("Tgid")
	case isInProc && link == "thread-self":
		path = fmt.Sprintf("%s/task/%d", c.status("Tgid"), c)
	case isInProc && link != "mounts" && link != "net":
		// Such a link leads to an open file, which may have no path.
		target, err := openIn(folder, link, unix.O_PATH, 0)
		return target, rest, err
	default:
		text := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(int(folder), link, text)
		if err != nil {
			return 0, "", err
		}
		path = string(text[:length])
	}
	start := "."
	if strings.HasPrefix(path, "/") {
		start, path = "/", "."+path
	}
	if rest != "" {
		path += "/" + rest
	}
	next, err := openIn(folder, start, unix.O_PATH, 0)
	return next, path, err
}

func openIn(folder handle, name string, flags int, mode uint32) (handle, error) {
	for {
		opened, err := unix.Openat(int(folder), name, flags|unix.O_CLOEXEC|unix.O_NOCTTY, mode)
		if !errors.Is(err, unix.EINTR) {
			return handle(opened), err
		}
	}
}
