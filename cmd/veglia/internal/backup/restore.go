package backup

import (
	"archive/zip"
	"compress/flate"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/storage"
)

// ErrDaemonRunning refuses a restore into a data folder that is in use.
var ErrDaemonRunning = core.Say("backup.daemon_running")

// Restored is the result of a restore.
type Restored struct {
	// Kept is the folder with what was replaced. It is empty if there was nothing.
	Kept string
	// Consequences say what was lost and what was carried over.
	Consequences []core.Phrase
}

// Restore puts a backup in the place of the data folder's records, logs and files, in whatever state those are.
// Nothing changes until the whole backup has been read.
func Restore(cfg *config.Config, path string, now time.Time) (Restored, error) {
	file, err := os.Open(path)
	if err != nil {
		return Restored{}, core.Say("backup.cannot_read").With("File", path).Because(errors.Unwrap(err))
	}
	file.Close()
	notWhole := core.Say("backup.not_a_backup").With("File", path)
	if !hasWholeRecords(path) {
		return Restored{}, notWhole
	}
	restored, err := replace(cfg, now, func(store *storage.Store, into *config.Config) (time.Time, error) {
		return unpack(path, store, into)
	})
	if isCorrupt(err) {
		return restored, notWhole
	}
	return restored, err
}

// StartEmpty is Restore with a backup that has nothing in it.
func StartEmpty(cfg *config.Config, now time.Time) (Restored, error) {
	return replace(cfg, now, func(_ *storage.Store, into *config.Config) (time.Time, error) {
		return time.Time{}, os.Mkdir(into.LogDir(), 0o700)
	})
}

// A source fills a new store and its data folder, and says when its records were copied if it knows.
type source func(store *storage.Store, into *config.Config) (taken time.Time, err error)

func replace(cfg *config.Config, now time.Time, fill source) (restored Restored, err error) {
	if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return restored, err
	}
	lock, err := lockUnused(cfg)
	if err != nil {
		return restored, err
	}
	defer lock.Close()
	const stagedPrefix = "restoring-"
	// A draft that stays only takes up room.
	_ = removeDrafts(cfg.DataDir, stagedPrefix)
	staged := *cfg
	if staged.DataDir, err = os.MkdirTemp(cfg.DataDir, stagedPrefix); err != nil {
		return restored, err
	}
	defer os.RemoveAll(staged.DataDir)

	store, err := storage.Open(staged.StoreDir())
	if err != nil {
		return restored, err
	}
	defer store.Close()
	ignoreDamage(store)
	taken, err := fill(store, &staged)
	if err != nil {
		return restored, err
	}
	generation := func(tx *core.Tx) core.Generation { return tx.Generation().Get() }
	before, err := core.Read(store, generation)
	if err != nil {
		return restored, err
	}
	last := lastCarryover(cfg)
	next, err := Adopt(store, last, taken, now)
	if err != nil {
		return restored, err
	}
	after, err := core.Read(store, generation)
	if err := errors.Join(err, store.Close()); err != nil {
		return restored, err
	}
	restored.Consequences = after.Untold

	// A backup of the records alone keeps the logs and files, if they were made for the same records.
	replaced := []string{cfg.StoreDir()}
	if last == nil || last.Generation != before.Tag || slices.ContainsFunc(folders(&staged), paths.HasEntry) {
		replaced = append(folders(cfg), replaced...)
	}
	if restored.Kept, err = swap(cfg.DataDir, staged.DataDir, replaced); err != nil {
		return restored, err
	}
	return restored, next.Write(cfg)
}

// ignoreDamage has a store step over damaged records. They stay in it, and the daemon tells the owner of them.
func ignoreDamage(store *storage.Store) {
	store.Observe(storage.Observer{Damaged: func([]core.DamagedRecord) {}})
}

// lockUnused locks the data folder, as a daemon does. It also tries the store's own lock, which is all that veglia
// init and the daemons of earlier releases hold.
func lockUnused(cfg *config.Config) (io.Closer, error) {
	lock, err := storage.Lock(cfg.DataDir)
	if errors.Is(err, storage.ErrInUse) {
		return nil, ErrDaemonRunning
	}
	if err != nil {
		return nil, err
	}
	// Any other failure is a reason to replace the store.
	storeLock, err := storage.Lock(cfg.StoreDir())
	if errors.Is(err, storage.ErrInUse) {
		lock.Close()
		return nil, ErrDaemonRunning
	}
	if err == nil {
		storeLock.Close()
	}
	return lock, nil
}

// lastCarryover falls back on the store that is being replaced, and is nil if that cannot be read either.
func lastCarryover(cfg *config.Config) *Carryover {
	if last, err := ReadCarryover(cfg); err == nil {
		return last
	}
	if !storage.Exists(cfg.StoreDir()) {
		return nil
	}
	store, err := storage.Open(cfg.StoreDir())
	if err != nil {
		return nil
	}
	defer store.Close()
	ignoreDamage(store)
	last, err := core.Read(store, Carryover{}.Updated)
	if err != nil {
		return nil
	}
	return last
}

// swap moves each folder to a new one in the data folder, which it returns, and puts the staged one in its place.
func swap(dataDir, stagedDir string, folders []string) (kept string, err error) {
	for _, folder := range folders {
		if paths.HasEntry(folder) && kept == "" {
			if kept, err = os.MkdirTemp(dataDir, "before-restore-"); err != nil {
				return "", err
			}
		}
		name := filepath.Base(folder)
		if err := move(folder, filepath.Join(kept, name)); err != nil {
			return kept, err
		}
		if err := move(filepath.Join(stagedDir, name), folder); err != nil {
			return kept, err
		}
	}
	return kept, nil
}

// move does nothing if there is nothing to move.
func move(from, to string) error {
	if !paths.HasEntry(from) {
		return nil
	}
	err := os.Rename(from, to)
	// A folder can be given another parent only if it can be written to.
	if errors.Is(err, fs.ErrPermission) && os.Chmod(from, 0o700) == nil {
		err = os.Rename(from, to)
	}
	return err
}

func unpack(path string, store *storage.Store, into *config.Config) (taken time.Time, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return taken, err
	}
	defer archive.Close()
	records, err := archive.Open(recordsName)
	if err != nil {
		return taken, err
	}
	defer records.Close()
	if err := store.Import(records, path); err != nil {
		return taken, err
	}
	// The backups of earlier releases have no date, which reads as one before 1981.
	if info, err := records.Stat(); err == nil && info.ModTime().Year() > 1980 {
		taken = info.ModTime()
	}
	for _, folder := range folders(into) {
		name := filepath.Base(folder)
		if _, err := fs.Stat(archive, name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		saved, err := fs.Sub(archive, name)
		if err := errors.Join(err, os.Mkdir(folder, 0o700)); err != nil {
			return taken, err
		}
		if err := os.CopyFS(folder, saved); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// isCorrupt reports whether an error comes from what is in a backup, as opposed to the machine.
func isCorrupt(err error) bool {
	_, isBadStream := errors.AsType[flate.CorruptInputError](err)
	_, isBadJSON := errors.AsType[*json.SyntaxError](err)
	return isBadStream || isBadJSON || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) || errors.Is(err, zip.ErrAlgorithm)
}
