package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// inUseFile is in a job's caches for as long as they may hold what is not yet on the disk. Their overlays never wait
// for it, so caches in which a daemon finds another's mark may have half-written files.
const inUseFile = "in-use"

// unsyncedCaches are the folders of layers that this daemon has marked. Waiting for the disk takes too long for the
// end of each run, so the marks stay until the daemon stops.
type unsyncedCaches struct {
	mu sync.Mutex
	// ended has the marked folders that no sandbox uses, and that the last one left in order.
	ended map[string]bool
}

// begin marks a folder of layers for one sandbox. It first empties one that a crash may have damaged.
func (u *unsyncedCaches) begin(layers string) (err error) {
	u.mu.Lock()
	isSound := u.ended[layers]
	delete(u.ended, layers)
	u.mu.Unlock()
	mark := filepath.Join(layers, inUseFile)
	if !paths.HasEntry(mark) {
		// The mark must reach the disk before any change does.
		if err := os.WriteFile(mark, nil, 0o600); err != nil {
			return err
		}
		return withOpen(layers, (*os.File).Sync)
	}
	for _, layer := range foldersIn(layers) {
		if !isSound && layer.path != mark {
			err = errors.Join(err, safefile.RemoveAll(layer.path))
		}
	}
	return err
}

// end follows begin, once the sandbox has no process left.
func (u *unsyncedCaches) end(layers string) (err error) {
	for _, layer := range foldersIn(layers) {
		if filepath.Base(layer.path) != inUseFile {
			err = errors.Join(err, safefile.RemoveAll(box.WorkOf(layer.path)))
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended == nil {
		u.ended = map[string]bool{}
	}
	if err == nil {
		u.ended[layers] = true
	}
	return err
}

// sync waits until the caches that no sandbox uses are on the disk, and then removes their marks.
func (u *unsyncedCaches) sync() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	var isSynced bool
	for layers := range u.ended {
		// They are all in the data folder, so once is enough.
		if !isSynced && holdsChanges(layers) {
			if err := withOpen(layers, syncFileSystem); err != nil {
				return err
			}
			isSynced = true
		}
		if err := os.RemoveAll(filepath.Join(layers, inUseFile)); err != nil {
			return err
		}
		delete(u.ended, layers)
	}
	return nil
}

// holdsChanges reports whether any layer has a file, or a folder that cannot be listed.
func holdsChanges(layers string) (found bool) {
	// The function returns no error.
	_ = filepath.WalkDir(layers, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			found = !errors.Is(err, fs.ErrNotExist)
		} else {
			found = !entry.IsDir() && path != filepath.Join(layers, inUseFile)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func withOpen(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}
