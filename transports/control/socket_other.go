//go:build !linux

package control

import (
	"os"
	"path/filepath"
	"runtime"
)

// addressOutsideData does not use $TMPDIR, because a service and a terminal may have different ones.
func addressOutsideData(name string) string {
	temporary := "/tmp"
	if runtime.GOOS == "windows" {
		temporary = os.TempDir()
	}
	return filepath.Join(temporary, name, "socket")
}
