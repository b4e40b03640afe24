//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a file the owner and the group of another. Where that is not allowed, it stays this user's.
func copyOwner(path string, from fs.FileInfo) {
	if stat, isKnown := from.Sys().(*syscall.Stat_t); isKnown {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid))
	}
}
