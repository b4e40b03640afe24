package backup

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
)

// Restore puts a backup in the place of the data folder's records, logs and files. Nothing changes
// until the whole backup has been read. What was there is kept in the folder that it returns. The
// result is empty if there was nothing.
func Restore(cfg *config.Config, path string) (kept string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", core.Say("backup.cannot_read").With("File", path).With("Error", errors.Unwrap(err).Error())
	}
	if !isBackup(path) {
		return "", core.Say("backup.not_a_backup").With("File", path)
	}
	if err := checkUnused(cfg); err != nil {
		return "", err
	}
	if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return "", err
	}
	staged := *cfg
	if staged.DataDir, err = os.MkdirTemp(cfg.DataDir, "restoring-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(staged.DataDir)
	if err := unpack(path, &staged); err != nil {
		return "", err
	}

	for _, folder := range append(folders(cfg), cfg.StoreDir()) {
		name := filepath.Base(folder)
		if _, err := os.Stat(folder); err == nil {
			if kept == "" {
				if kept, err = os.MkdirTemp(cfg.DataDir, "before-restore-"); err != nil {
					return "", err
				}
			}
			if err := os.Rename(folder, filepath.Join(kept, name)); err != nil {
				return kept, err
			}
		}
		if err := os.Rename(filepath.Join(staged.DataDir, name), folder); err != nil {
			return kept, err
		}
	}
	return kept, nil
}

// checkUnused fails if a daemon has the store open. Any other failure to open the store is ignored,
// since replacing a damaged store is what a backup is for.
func checkUnused(cfg *config.Config) error {
	if _, err := os.Stat(cfg.StoreDir()); err != nil {
		return nil
	}
	store, err := storage.Open(cfg.StoreDir())
	switch {
	case errors.Is(err, storage.ErrInUse):
		return core.Say("backup.daemon_running")
	case err == nil:
		return store.Close()
	}
	return nil
}

func unpack(path string, into *config.Config) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	records, err := archive.Open(recordsName)
	if err != nil {
		return err
	}
	defer records.Close()
	store, err := storage.Open(into.StoreDir())
	if err != nil {
		return err
	}
	if err := errors.Join(store.Import(records, path), store.Close()); err != nil {
		return err
	}
	for _, folder := range folders(into) {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
		saved, err := fs.Sub(archive, filepath.Base(folder))
		if err == nil {
			err = os.CopyFS(folder, saved)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
