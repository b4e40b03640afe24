//go:build !linux && !darwin

package disk

import (
	"io/fs"
	"os"
)

func identity(info fs.FileInfo) (inode, changed int64) { return 0, info.ModTime().UnixNano() }

func copyContent(from *os.File, info fs.FileInfo, to string) error { return copyBytes(from, info, to) }
