package storage

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// allocate makes a file that really takes up its size, without writing it.
func allocate(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Fallocate(int(file.Fd()), 0, 0, size); !errors.Is(err, unix.EOPNOTSUPP) {
		return err
	}
	return fill(path, size)
}

// allocateLog takes the disk space for the next bytes of a log, up to a limit for the whole file. Badger makes its
// logs as files with a hole, and a write into the hole through a memory map faults when the disk is full.
func allocateLog(path string, more, limit int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, os.ErrNotExist) {
		// The log was full, and Badger has just removed it.
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	used, err := file.Seek(0, unix.SEEK_HOLE)
	if err == nil {
		err = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, min(used+more, limit))
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return ErrDiskFull.With("Dir", filepath.Dir(path))
	}
	// A file system that cannot do this leaves only the check of its free space.
	return nil
}
