// Package backup copies a data folder to one zip file, and back, and keeps what a restore must not undo.
package backup

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
)

const (
	// recordsName is the store's export, inside the archive.
	recordsName = "records.jsonl"
	// draftPrefix begins the name of a backup that is still being written.
	draftPrefix = ".veglia-backup-"
)

// folders are the parts of the data folder that a backup copies as they are, under their own names.
func folders(cfg *config.Config) []string {
	return []string{cfg.LogDir(), cfg.FileDir(), cfg.TicketDir()}
}

// Write saves the records, logs and files at an absolute path. The file appears whole or not at
// all, and replaces only an earlier backup.
func Write(store *storage.Store, cfg *config.Config, path string) error {
	if _, err := os.Lstat(path); err == nil && !isBackup(path) {
		return core.Say("backup.in_the_way").With("File", path)
	}
	return writeArchive(path, func(archive *zip.Writer) error {
		if err := addRecords(context.Background(), archive, store, time.Now()); err != nil {
			return err
		}
		return addFolders(archive, cfg)
	})
}

// writeArchive makes a file that only the user can read.
func writeArchive(path string, fill func(*zip.Writer) error) error {
	cannotWrite := core.Say("backup.cannot_write").With("File", path)
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return cannotWrite.Because(errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	archive := zip.NewWriter(file)
	err = errors.Join(fill(archive), archive.Close(), file.Sync(), file.Close())
	if errors.Is(err, storage.ErrDamaged) {
		return err
	}
	if err != nil {
		return cannotWrite.Because(err)
	}
	return os.Rename(file.Name(), path)
}

// removeDrafts removes what a process has left in a folder that was killed during a backup or a restore.
func removeDrafts(dir, prefix string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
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

// hasWholeRecords reads a backup's records to their end, where the archive's checksum is compared.
func hasWholeRecords(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	records, err := archive.Open(recordsName)
	if err != nil {
		return false
	}
	defer records.Close()
	_, err = io.Copy(io.Discard, records)
	return err == nil
}

// addRecords dates the records, so that a restore can say what period it loses.
func addRecords(ctx context.Context, archive *zip.Writer, store *storage.Store, now time.Time) error {
	records, err := archive.CreateHeader(&zip.FileHeader{Name: recordsName, Method: zip.Deflate, Modified: now})
	if err != nil {
		return err
	}
	return store.Export(interruptible{ctx, records})
}

// interruptible is a writer that fails once its context has ended.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (w interruptible) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.out.Write(data)
}

func addFolders(archive *zip.Writer, cfg *config.Config) error {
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
