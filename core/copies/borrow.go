package copies

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// lentFile is a file, link or folder of the owner's that a copy has too.
type lentFile struct {
	mode  fs.FileMode
	stamp string
}

// listLent lists all that is in the borrowed paths. It leaves out sockets and the like.
func (s *slot) listLent(ctx context.Context, p *plan, owner *os.Root) error {
	var mu sync.Mutex
	p.lent = map[string]lentFile{}
	note := func(entry disk.Entry) (bool, error) {
		if mode := entry.Mode(); mode.IsDir() || mode.IsRegular() || mode&fs.ModeSymlink != 0 {
			// A file that names the owner's checkout must be written anew if the copy has moved.
			one := lentFile{mode: mode, stamp: disk.Stamp(entry) + p.moving.to}
			mu.Lock()
			defer mu.Unlock()
			p.lent[entry.Path] = one
		}
		// The data folder may be inside the checkout.
		return entry.IsDir() && filepath.Join(p.from.Root, entry.Path) != s.store.path(), nil
	}
	for _, name := range p.borrowed {
		info, err := owner.Lstat(name)
		if err == nil {
			if descend, _ := note(disk.Entry{FileInfo: info, Path: name}); descend {
				err = disk.Look(ctx, owner, name, note)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// borrow copies the lent files that the copy lacks.
func (s *slot) borrow(ctx context.Context, p *plan, present *manifest) error {
	byFolder := map[string][]string{}
	for name, one := range p.lent {
		switch {
		case present.has(name):
		case !one.mode.IsDir():
			byFolder[parentOf(name)] = append(byFolder[parentOf(name)], name)
		case byFolder[name] == nil:
			byFolder[name] = []string{}
		}
	}
	owner, err := os.OpenRoot(p.from.Root)
	if err != nil {
		return err
	}
	defer owner.Close()
	var unreadable sync.Once
	return inParallel(ctx, slices.Sorted(maps.Keys(byFolder)), func(folder string) error {
		err := s.borrowFrom(p, owner, folder, byFolder[folder], present)
		if errors.Is(err, fs.ErrPermission) {
			trouble := core.Say("copies.borrow_unreadable").With("Dir", p.from.Root).Because(err)
			unreadable.Do(func() { s.trouble(trouble) })
			return nil
		}
		return err
	})
}

// borrowFrom copies some files of one folder. It skips those that the owner has removed meanwhile.
func (s *slot) borrowFrom(p *plan, owner *os.Root, folder string, names []string, present *manifest) (failed error) {
	target := filepath.Join(s.root(), folder)
	if os.Mkdir(target, 0o755) != nil {
		if err := os.MkdirAll(target, 0o755); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return nil
	}
	from, err := owner.OpenRoot(path.Join(".", folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer from.Close()
	for _, name := range names {
		to := filepath.Join(target, path.Base(name))
		err := p.lend(from, name, to)
		if err == nil {
			var info fs.FileInfo
			if info, err = os.Lstat(to); err == nil {
				present.add(present.borrowed, name, sealOf(name, p.lent[name].stamp, info))
			}
		}
		if failed == nil && !errors.Is(err, fs.ErrNotExist) {
			failed = err
		}
	}
	return failed
}

// lend copies one file or link, from the owner's folder that has it.
func (p *plan) lend(from *os.Root, name, to string) error {
	base, mode := path.Base(name), p.lent[name].mode
	if mode&fs.ModeSymlink != 0 {
		target, err := from.Readlink(base)
		if err != nil {
			return err
		}
		return os.Symlink(p.moving.link(name, target), to)
	}
	if mayNameCheckout(name) {
		// A file that is too large for this is no script.
		if text, err := disk.Read(from, base, maxRelocated); err == nil {
			if moved := p.moving.text(base, text); !slices.Equal(moved, text) {
				return os.WriteFile(to, moved, mode.Perm())
			}
		}
	}
	return disk.Copy(from, base, math.MaxInt64, to)
}
