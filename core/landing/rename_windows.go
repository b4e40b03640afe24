package landing

import (
	"errors"

	"golang.org/x/sys/windows"
)

func systemExchange(string, string) error { return errors.ErrUnsupported }

func systemRenameNew(from, to string) error {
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

// isBeingWritten is false, since Windows refuses to rename such a file.
func isBeingWritten(string) bool { return false }
