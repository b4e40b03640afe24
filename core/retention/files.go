package retention

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ExpireFiles removes what a folder holds that was last changed before an instant.
func ExpireFiles(dir string, before time.Time) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
