package copies

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// tidy removes a mirror that nothing uses, and else frees what it holds for nothing. It leaves one alone while a copy
// may need any of its objects: one that is open, or not kept yet.
func (s *Store) tidy(ctx context.Context, top mirror, large neededLarge) error {
	// A mirror whose source cannot be read may be that of any open copy.
	from, _ := load[source](top.path("source"))
	if s.isOpen(func(open *use) bool { return open.repository == from.Root || from.Root == "" }) {
		return nil
	}
	isUsed := false
	for _, folder := range s.slotFolders() {
		one := s.slotAt(folder, nil)
		usesMirror := len(one.Parts) > 0 && one.Parts[0].Mirror == top
		if one.unreadable != nil || usesMirror && one.Change != 0 && !one.IsKept {
			return nil
		}
		isUsed = isUsed || usesMirror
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
func (m mirror) dropStale(ctx context.Context, top mirror, large neededLarge, limits limits) error {
	repository, err := load[source](m.path("source"))
	if err != nil {
		return nil
	}
	from, err := repository.read(ctx, nil)
	if err != nil {
		// The repository is gone, so the mirror is all that is left of its changes.
		return nil
	}
	if err := m.link(ctx, from); err != nil {
		return err
	}
	stale, sharedPacks, err := m.listStale(from, large)
	if err != nil {
		return err
	}
	// This is the size of the last pack of what the changes need. There is none before the first.
	needed, _ := load[int64](m.path("needed"))
	if len(stale) < limits.staleFiles && sizeOf(stale) < limits.staleBytes+2*needed {
		return nil
	}
	packing := slices.Concat(durably,
		[]string{"pack-objects", "--quiet", "--all", "--non-empty", "--missing=allow-any"})
	for _, name := range sharedPacks {
		packing = append(packing, "--keep-pack="+name)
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

// listStale gives the paths of the mirror's files that the owner lacks, and the names of the packs that both have.
func (m mirror) listStale(from snapshot, large neededLarge) (stale, sharedPacks []string, _ error) {
	shared := set{}
	for _, folder := range from.objectFolders() {
		names, err := listFiles(folder, objectFile())
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(shared, setOf(names))
	}
	ownersLarge, err := listFiles(from.lfsStore(), lfsFile())
	objects, objectsErr := listFiles(m.path("objects"), objectFile())
	mirrorsLarge, largeErr := listFiles(m.lfsStore(), lfsFile())
	if err := errors.Join(err, objectsErr, largeErr); err != nil {
		return nil, nil, err
	}
	for _, name := range objects {
		if !shared[name] {
			stale = append(stale, m.path("objects", name))
		} else if strings.HasSuffix(name, ".pack") {
			sharedPacks = append(sharedPacks, filepath.Base(name))
		}
	}
	for _, name := range mirrorsLarge {
		if _, isOwners := slices.BinarySearch(ownersLarge, name); !isOwners && !large.has(name) {
			stale = append(stale, filepath.Join(m.lfsStore(), name))
		}
	}
	return stale, sharedPacks, nil
}

func sizeOf(paths []string) (size int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}
