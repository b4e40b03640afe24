package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// RemoveIdle removes the copies that have not been used since a time, after keeping what they hold. It also frees what
// the mirrors hold for nothing. No change is lost by it.
func (s *Store) RemoveIdle(before time.Time) (failed error) {
	ctx := context.Background()
	for _, job := range subfolders(s.path("jobs")) {
		for _, folder := range subfolders(job) {
			if folder, isOwn := strings.CutSuffix(folder, ownSuffix); isOwn {
				failed = errors.Join(failed, s.locks.with(ctx, folder, func() error { return s.removeIfIdle(ctx, folder, before) }))
			}
		}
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
	if err := one.vacate(ctx); err != nil {
		return err
	}
	// The state goes first, so that a crash does not leave half a copy that passes for a whole one.
	for _, path := range []string{one.own("state"), folder, one.own()} {
		if err := disk.RemovePath(path); err != nil {
			return err
		}
	}
	return nil
}

// removeEmptyRecords removes the old records of runs that left nothing. It gives the large files of the other changes.
func (s *Store) removeEmptyRecords(ctx context.Context, before time.Time) (large set, failed error) {
	large = set{}
	// There is no such folder before the first run.
	entries, _ := os.ReadDir(s.path("changes"))
	for _, entry := range entries {
		number, err := strconv.ParseUint(entry.Name(), 10, 64)
		if err != nil {
			continue
		}
		id := core.ChangeID(number)
		failed = errors.Join(failed, s.locks.with(ctx, s.recordPath(id), func() error {
			stored, _ := s.readRecord(id)
			isHeld := false
			for _, one := range stored.Content.Held {
				isHeld = isHeld || len(one.Refs) > 0
				for _, name := range one.LFS {
					large[name] = true
				}
			}
			if isHeld || !isOlder(s.recordPath(id), before) || !isOlder(s.leftFolder(id), before) ||
				stored.Slot != "" && s.slotAt(s.slotOf(stored), nil).holds(id) {
				return nil
			}
			return errors.Join(disk.RemovePath(s.leftFolder(id)), os.Remove(s.recordPath(id)))
		}))
	}
	return large, failed
}

// tidy removes a mirror that nothing uses, and else frees what it holds for nothing. It leaves one alone while a copy
// may need any of its objects: one that is open, or not kept yet.
func (s *Store) tidy(ctx context.Context, top mirror, large set) error {
	from, _ := load[source](top.path("source"))
	if s.isOpen(func(open *use) bool { return open.repository == from.Root || from.Root == "" }) {
		return nil
	}
	isUsed := false
	for _, job := range subfolders(s.path("jobs")) {
		for _, folder := range subfolders(job) {
			if one := s.slotAt(folder, nil); len(one.Parts) > 0 && one.Parts[0].Mirror == top {
				if isUsed = true; one.Change != 0 && !one.IsKept {
					return nil
				}
			}
		}
	}
	all := []mirror{top}
	for _, folder := range subfolders(top.path("modules")) {
		all = append(all, mirror(folder))
	}
	for _, m := range all {
		names, err := m.git(nil).Line(ctx, "for-each-ref", "--count=1")
		if err != nil && m.generation() != "" {
			return err
		}
		isUsed = isUsed || names != ""
	}
	if !isUsed {
		return errors.Join(disk.RemovePath(top.path("generation")), disk.RemovePath(string(top)))
	}
	var failed error
	for _, m := range all {
		failed = errors.Join(failed, m.dropStale(ctx, top, large, s.limits))
	}
	return failed
}

// dropStale removes the files that the owner no longer has, once they are many, after packing what the changes need.
func (m mirror) dropStale(ctx context.Context, top mirror, large set, limits limits) error {
	repository, _ := load[source](m.path("source"))
	from, err := repository.read(ctx, nil)
	if repository.Root == "" || err != nil {
		// The repository is gone, so the mirror is all that is left of its changes.
		return nil
	}
	if err := m.link(ctx, from); err != nil {
		return err
	}
	shared := set{}
	for _, folder := range from.objectFolders() {
		names, err := listFiles(folder, objectFile)
		if err != nil {
			return err
		}
		for _, name := range names {
			shared[m.path("objects", name)] = true
		}
	}
	ownersLarge, err := listFiles(from.lfsStore(), lfsFile)
	objects, objectsErr := listFiles(m.path("objects"), objectFile)
	mirrorsLarge, largeErr := listFiles(m.lfsStore(), lfsFile)
	if err := errors.Join(err, objectsErr, largeErr); err != nil {
		return err
	}
	packing := slices.Concat(durably, []string{"pack-objects", "--quiet", "--all", "--non-empty", "--missing=allow-any"})
	var stale []string
	for _, name := range objects {
		if path := m.path("objects", name); !shared[path] {
			stale = append(stale, path)
		} else if strings.HasSuffix(name, ".pack") {
			packing = append(packing, "--keep-pack="+filepath.Base(name))
		}
	}
	for _, name := range mirrorsLarge {
		if _, isOwners := slices.BinarySearch(ownersLarge, name); !isOwners && !large[name] {
			stale = append(stale, filepath.Join(m.lfsStore(), name))
		}
	}
	needed, _ := load[int64](m.path("needed"))
	if len(stale) < limits.staleFiles && sizeOf(stale) < limits.staleBytes+2*needed {
		return nil
	}
	packed, err := m.git(nil).Line(ctx, append(packing, m.path("objects", "pack", "pack"))...)
	if err != nil {
		return err
	}
	disk.SyncFolders(m.path("objects", "pack"))
	err = save(m.path("needed"), sizeOf([]string{m.path("objects", "pack", "pack-"+packed+".pack")}))
	if err := errors.Join(err, top.nextGeneration()); err != nil {
		return err
	}
	// A crash may have left drafts.
	for _, pattern := range []string{"objects/tmp_*", "objects/pack/tmp_*", "lfs/tmp/*"} {
		drafts, _ := fs.Glob(os.DirFS(string(m)), pattern)
		for _, name := range drafts {
			stale = append(stale, m.path(name))
		}
	}
	for _, path := range stale {
		if packed == "" || !strings.Contains(filepath.Base(path), packed) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func sizeOf(paths []string) (size int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}
