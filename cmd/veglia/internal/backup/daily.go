package backup

import (
	"archive/zip"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
)

const (
	dailyPeriod = 24 * time.Hour
	dailyKept   = 5
	// dailyName is the layout of a daily backup's name, which has the daemon's time in UTC.
	dailyName = "daily-2006-01-02-150405.zip"
)

func dailyDir(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "backups") }

type dailyBackup struct {
	path           string
	taken, written time.Time
}

// dailyBackups lists the daily backups, the last written first.
func dailyBackups(cfg *config.Config) (backups []dailyBackup) {
	// A folder that cannot be listed has none to offer, and the next one to be written there fails and says why.
	entries, _ := os.ReadDir(dailyDir(cfg))
	for _, entry := range slices.Backward(entries) {
		taken, err := time.Parse(dailyName, entry.Name())
		if err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			backups = append(backups, dailyBackup{filepath.Join(dailyDir(cfg), entry.Name()), taken, info.ModTime()})
		}
	}
	slices.SortStableFunc(backups, func(a, b dailyBackup) int { return b.written.Compare(a.written) })
	return backups
}

// IsDailyDue reports whether no daily backup is within a day of now. One that a wrong clock dated far ahead does not
// hold back the others.
func IsDailyDue(cfg *config.Config, now time.Time) bool {
	return !slices.ContainsFunc(dailyBackups(cfg), func(daily dailyBackup) bool {
		return now.Sub(daily.taken).Abs() < dailyPeriod
	})
}

// WriteDaily saves the records in the data folder, and only then removes the oldest daily backups. It leaves out the
// logs and files, which can be far larger and are not lost with the store. A store whose files are damaged fails it.
func WriteDaily(ctx context.Context, store *storage.Store, cfg *config.Config, now time.Time) error {
	dir := dailyDir(cfg)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	if err := removeDrafts(dir, draftPrefix); err != nil {
		return err
	}
	older := dailyBackups(cfg)
	err := writeArchive(filepath.Join(dir, now.UTC().Format(dailyName)), func(archive *zip.Writer) error {
		return addRecords(ctx, archive, store, now)
	})
	if err != nil {
		return err
	}
	for _, daily := range older[min(len(older), dailyKept-1):] {
		err = errors.Join(err, os.Remove(daily.path))
	}
	return err
}
