package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

var (
	objectFile = core.LazyRegexp(`^([0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^./][^/]*\.(pack|idx|rev|promisor|mtimes))$`)
	lfsFile    = core.LazyRegexp(`^[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64}$`)
)

// listFiles lists the files of a store of objects, loose ones before packs. It starts at no file's inode.
func listFiles(folder string, pattern *regexp.Regexp) (names []string, _ error) {
	var list func(below string) error
	list = func(below string) error {
		entries, err := os.ReadDir(filepath.Join(folder, below))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, entry := range entries {
			switch name := below + entry.Name(); {
			case !entry.IsDir() && pattern.MatchString(name):
				names = append(names, name)
			case !entry.Type().IsRegular() && (len(entry.Name()) == 2 && len(name) <= len("ab/cd") || name == "pack"):
				err = errors.Join(err, list(name+"/"))
			}
		}
		return err
	}
	err := list("")
	return names, err
}

// shareAll gives one store of objects the files of another that it lacks.
func shareAll(ctx context.Context, from, to string, pattern *regexp.Regexp) error {
	// A file that vanishes was packed by the owner's git, and the next round finds that pack.
	const rounds = 5
	for range rounds {
		offered, err := listFiles(from, pattern)
		if err != nil || len(offered) == 0 {
			return err
		}
		present, err := listFiles(to, pattern)
		if err != nil {
			return err
		}
		has := setOf(present)
		vanished, err := share(ctx, from, to, slices.DeleteFunc(offered, func(name string) bool { return has[name] }))
		if err != nil || !vanished {
			return err
		}
	}
	return nil
}

func share(ctx context.Context, from, to string, names []string) (_ bool, err error) {
	var vanished atomic.Bool
	// Git uses a pack once it has an index, so those come last.
	for _, wantsIndexes := range []bool{false, true} {
		err = errors.Join(err, inParallel(ctx, names, func(name string) error {
			if strings.HasSuffix(name, ".idx") != wantsIndexes {
				return nil
			}
			err := disk.Share(filepath.Join(from, name), filepath.Join(to, name))
			if errors.Is(err, fs.ErrNotExist) {
				vanished.Store(true)
				return nil
			}
			return err
		}))
	}
	return vanished.Load(), err
}

// inParallel gives each goroutine items that are next to each other, since files of one folder share a lock.
func inParallel[T any](ctx context.Context, items []T, work func(T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(disk.Workers())
	for some := range slices.Chunk(items, len(items)/(8*disk.Workers())+1) {
		group.Go(func() error {
			for _, item := range some {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := work(item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
