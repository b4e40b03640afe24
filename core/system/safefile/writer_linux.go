package safefile

import (
	"errors"

	"golang.org/x/sys/unix"
)

// IsBeingWritten reports whether a process has the file open for writing, in which case Linux grants no read lease
// on it. The answer is false for a file of another user, and on a file system that has no leases.
func IsBeingWritten(path string) bool {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(file)
	var system unix.Statfs_t
	// NFS and SMB refuse a lease in the same way whenever their server has not delegated the file.
	if unix.Fstatfs(file, &system) != nil || isRemote(uint32(system.Type)) {
		return false
	}
	if _, err = unix.FcntlInt(uintptr(file), unix.F_SETLEASE, unix.F_RDLCK); err == nil {
		// Closing would not end the lease while a child that was just forked still shares the descriptor.
		_, _ = unix.FcntlInt(uintptr(file), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

func isRemote(magic uint32) bool {
	return magic == unix.NFS_SUPER_MAGIC || magic == unix.CIFS_SUPER_MAGIC || magic == unix.SMB2_SUPER_MAGIC
}
