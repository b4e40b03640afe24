package disk

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func identity(info fs.FileInfo) (inode, changed int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return int64(stat.Ino), stat.Ctimespec.Nano()
}

func copyContent(from *os.File, info fs.FileInfo, to string) error {
	if unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, to, 0) == nil {
		return nil
	}
	return copyBytes(from, info, to)
}
