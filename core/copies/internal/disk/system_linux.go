package disk

import (
	"io/fs"
	"os"
	"syscall"
)

func identity(info fs.FileInfo) (inode, changed int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return int64(stat.Ino), stat.Ctim.Nano()
}

func copyContent(from *os.File, info fs.FileInfo, to string) error { return copyBytes(from, info, to) }
