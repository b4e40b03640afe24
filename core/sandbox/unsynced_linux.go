package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFileSystem waits until all of the file system that holds a file is on the disk.
func syncFileSystem(file *os.File) error {
	return os.NewSyscallError("syncfs", unix.Syncfs(int(file.Fd())))
}
