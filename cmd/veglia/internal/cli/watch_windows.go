package cli

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// watchParent returns a test of whether the process that started this one has ended.
func watchParent() func() bool {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	return func() bool {
		if err != nil {
			return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
		}
		state, _ := windows.WaitForSingleObject(parent, 0)
		return state == windows.WAIT_OBJECT_0
	}
}

// discardsOutput reports whether the file is closed. A pipe with no reader is found by the next write,
// which fails and so takes nothing.
func discardsOutput(file *os.File) bool {
	_, err := windows.GetFileType(windows.Handle(file.Fd()))
	return err != nil
}
