package landing

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func systemExchange(one, other string) error { return renameWith(one, other, unix.RENAME_EXCHANGE) }

func systemRenameNew(from, to string) error { return renameWith(from, to, unix.RENAME_NOREPLACE) }

func renameWith(from, to string, flags uint) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

// isBeingWritten reports whether a process has a file open for writing. The kernel grants no read lease then.
func isBeingWritten(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var system unix.Statfs_t
	// A network file system also refuses a lease that its server has not granted.
	if unix.Fstatfs(int(file.Fd()), &system) != nil || isNetwork(uint32(system.Type)) {
		return false
	}
	if _, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

func isNetwork(system uint32) bool {
	return system == unix.NFS_SUPER_MAGIC || system == unix.CIFS_SUPER_MAGIC || system == unix.SMB2_SUPER_MAGIC
}
