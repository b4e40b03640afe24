package safefile

import (
	"errors"

	"golang.org/x/sys/unix"
)

func exchange(one, other string) error { return renameWith(one, other, unix.RENAME_EXCHANGE) }

func renameNew(from, to string) error { return renameWith(from, to, unix.RENAME_NOREPLACE) }

func renameWith(from, to string, flags uint) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}
