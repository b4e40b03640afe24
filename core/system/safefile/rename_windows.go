package safefile

import (
	"errors"

	"golang.org/x/sys/windows"
)

func exchange(string, string) error { return errors.ErrUnsupported }

func renameNew(from, to string) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	return windows.MoveFileEx(source, target, 0)
}
