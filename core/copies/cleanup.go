package copies

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// RemoveIdle removes the copies that have not been used since a time, after keeping what they hold. It also frees what
// the mirrors hold for nothing. No change is lost by it.
func (s *Store) RemoveIdle(before time.Time) (failed error) {
	ctx := context.Background()
	for _, folder := range s.slotFolders() {
		removing := func() error { return s.removeIfIdle(ctx, folder, before) }
		failed = errors.Join(failed, s.locks.with(ctx, folder, removing))
	}
	large, err := s.removeEmptyRecords(ctx, before)
	for _, folder := range subfolders(s.path("mirrors")) {
		tidying := func() error { return s.tidy(ctx, mirror(folder), large) }
		failed = errors.Join(failed, s.locks.with(ctx, folder, tidying))
	}
	return errors.Join(failed, err)
}

// subfolders gives none for a folder that is missing.
func subfolders(folder string) (inside []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			inside = append(inside, filepath.Join(folder, entry.Name()))
		}
	}
	return inside
}

func isOlder(path string, before time.Time) bool {
	info, err := os.Stat(path)
	return err != nil || info.ModTime().Before(before)
}

func (s *Store) removeIfIdle(ctx context.Context, folder string, before time.Time) error {
	s.mu.Lock()
	isOpen := s.inUse[folder] != nil
	s.mu.Unlock()
	one := s.slotAt(folder, nil)
	if isOpen || !isOlder(one.own("state"), before) {
		return nil
	}
	if filepath.Base(folder) != verifySlot {
		if err := one.vacate(ctx); err != nil {
			return err
		}
	}
	// A crash must not leave half a copy that passes for a whole one.
	if err := one.reset(); err != nil {
		return err
	}
	if err := disk.RemovePath(folder); err != nil {
		return err
	}
	failed := disk.RemovePath(one.own())
	for _, trouble := range one.troubles {
		failed = errors.Join(failed, trouble)
	}
	return failed
}

// neededLarge says which large files the changes need.
type neededLarge struct {
	names set
	// isUnknown says that a record could not be read, so any may be needed.
	isUnknown bool
}

func (n neededLarge) has(name string) bool { return n.isUnknown || n.names[name] }

// removeEmptyRecords removes the old records of runs that left nothing. One that cannot be read stays.
func (s *Store) removeEmptyRecords(ctx context.Context, before time.Time) (large neededLarge, failed error) {
	entries, err := os.ReadDir(s.path("changes"))
	large = neededLarge{names: set{}, isUnknown: unlessMissing(err) != nil}
	for _, entry := range entries {
		number, err := strconv.ParseUint(entry.Name(), 10, 64)
		if err != nil {
			continue
		}
		id := core.ChangeID(number)
		failed = errors.Join(failed, s.locks.with(ctx, s.recordPath(id), func() error {
			stored, err := load[record](s.recordPath(id))
			if err != nil {
				large.isUnknown = large.isUnknown || unlessMissing(err) != nil
				return nil
			}
			for _, one := range stored.Content.Held {
				maps.Copy(large.names, setOf(one.LFS))
			}
			if s.isNeeded(stored) || !isOlder(s.recordPath(id), before) || !isOlder(s.leftFolder(id), before) {
				return nil
			}
			return errors.Join(disk.RemovePath(s.leftFolder(id)), os.Remove(s.recordPath(id)))
		}))
	}
	return large, failed
}

// isNeeded reports whether a change has refs, or a copy.
func (s *Store) isNeeded(stored record) bool {
	for _, one := range stored.Content.Held {
		if len(one.Refs) > 0 {
			return true
		}
	}
	return stored.Slot != "" && s.slotAt(s.slotOf(stored), nil).holds(stored.ID)
}
