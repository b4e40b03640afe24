package safefile

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll also removes folders that are read-only, as Go's module cache and an overlay's work folder are. No process
// that could change them may be left.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	// Whatever fails here makes the second removal fail, which says why.
	_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(inner, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
