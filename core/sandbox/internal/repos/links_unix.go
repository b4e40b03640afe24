//go:build unix

package repos

import (
	"io/fs"
	"syscall"
)

// isOnlyName reports whether a file has no other hard link.
func isOnlyName(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}
