package retention

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// ExpireFiles removes what a folder holds that was last changed before an instant.
func ExpireFiles(dir string, before time.Time) error { return expireExcept(dir, before, nil) }

// ExpireTicketFiles removes the files that no ticket needs at an instant. It leaves a new one alone, since its ticket
// may be about to be stored.
func ExpireTicketFiles(store core.Store, dir string, now time.Time) error {
	// The tickets are read only if there are files. Any other error comes again below.
	if entries, err := os.ReadDir(dir); len(entries) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return nil
	}
	needed := map[string]bool{}
	if err := store.View(func(tx *core.Tx) error {
		for task := range tx.Tasks().All() {
			for _, file := range task.FilesAt(now) {
				needed[file.Stored] = true
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return expireExcept(dir, time.Now().Add(-time.Hour), needed)
}

func expireExcept(dir string, before time.Time, kept map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && info.ModTime().Before(before) && !kept[entry.Name()] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
