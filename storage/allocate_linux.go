package storage

import (
	"errors"
	"os"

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
