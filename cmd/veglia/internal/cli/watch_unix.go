//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// watchParent returns a test of whether the process that started this one has ended.
func watchParent() func() bool {
	parent := os.Getppid()
	return func() bool { return os.Getppid() != parent }
}

// discardsOutput reports whether what is written would be lost: the file is a pipe or a terminal whose
// other end has closed, or the null device, which Go puts in place of an output closed at the start.
func discardsOutput(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return true
	}
	if null, err := os.Stat(os.DevNull); err == nil && os.SameFile(info, null) {
		return true
	}
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err = unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
