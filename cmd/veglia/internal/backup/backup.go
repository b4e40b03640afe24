// Package backup copies a data folder to one zip file, and back.
package backup

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
)

// recordsName is the store's export, inside the archive.
const recordsName = "records.jsonl"

// folders are the parts of the data folder that a backup copies as they are, under their own names.
func folders(cfg *config.Config) []string { return []string{cfg.LogDir(), cfg.FileDir()} }

// Write saves the records, logs and files at an absolute path. The file appears whole or not at
// all, and replaces only an earlier backup.
func Write(store *storage.Store, cfg *config.Config, path string) error {
	if _, err := os.Lstat(path); err == nil && !isBackup(path) {
		return core.Say("backup.in_the_way").With("File", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".veglia-backup-")
	if err != nil {
		return core.Say("backup.cannot_write").With("File", path).With("Error", errors.Unwrap(err).Error())
	}
	defer os.Remove(file.Name())
	archive := zip.NewWriter(file)
	if err := errors.Join(addAll(archive, store, cfg), archive.Close(), file.Sync(), file.Close()); err != nil {
		return core.Say("backup.cannot_write").With("File", path).With("Error", err.Error())
	}
	return os.Rename(file.Name(), path)
}

func isBackup(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	_, err = fs.Stat(archive, recordsName)
	return err == nil
}

func addAll(archive *zip.Writer, store *storage.Store, cfg *config.Config) error {
	records, err := archive.Create(recordsName)
	if err != nil {
		return err
	}
	if err := store.Export(records); err != nil {
		return err
	}
	data := os.DirFS(cfg.DataDir)
	for _, folder := range folders(cfg) {
		if err := fs.WalkDir(data, filepath.Base(folder), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				err = addFile(archive, data, name)
			}
			// The folder may never have been made, and a file may expire meanwhile.
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func addFile(archive *zip.Writer, data fs.FS, name string) error {
	file, err := data.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	entry, err := archive.Create(name)
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	return err
}
