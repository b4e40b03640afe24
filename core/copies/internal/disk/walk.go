// Package disk reads, removes and copies folders that a run may have written. Nothing in it leaves the given root,
// waits at a named pipe, or is stopped by missing permissions on the user's own files.
package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Workers is how many goroutines work on files at once.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// Entry is one file, link or folder that Walk found.
type Entry struct {
	fs.FileInfo
	// Path starts at the walk's root, and has forward slashes.
	Path string
	// Parent is open during the visit.
	Parent *os.Root
}

// Visit is told of one entry, and says whether to go into it, if it is a folder. It is called from several goroutines.
type Visit func(Entry) (descend bool, _ error)

// Walk visits what is in a folder of root, and follows no link below that folder. It gives the user back the right to
// read and change each folder that it goes into.
func Walk(ctx context.Context, root *os.Root, folder string, visit Visit) error {
	return walk(ctx, root, folder, walker{visit: visit, unlocks: true})
}

// Look is Walk for the owner's files. It changes nothing, and skips a folder that it may not read.
func Look(ctx context.Context, root *os.Root, folder string, visit Visit) error {
	return walk(ctx, root, folder, walker{visit: visit})
}

type walker struct {
	visit   Visit
	unlocks bool
	group   *errgroup.Group
}

func walk(ctx context.Context, root *os.Root, folder string, w walker) error {
	if folder == "" {
		folder = "."
	}
	info, err := root.Lstat(folder)
	if err != nil || !info.IsDir() {
		return err
	}
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(Workers())
	w.group.Go(func() error { return w.enter(ctx, root, folder, folder, info) })
	return w.group.Wait()
}

func (w walker) enter(ctx context.Context, parent *os.Root, name, path string, info fs.FileInfo) error {
	if w.unlocks && info.Mode().Perm()&0o700 != 0o700 {
		// If this fails, so does what needed it.
		_ = parent.Chmod(name, info.Mode().Perm()|0o700)
	}
	folder, err := parent.OpenRoot(name)
	if errors.Is(err, fs.ErrNotExist) || !w.unlocks && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	reading := func() error {
		defer folder.Close()
		return w.read(ctx, folder, path)
	}
	if w.group.TryGo(reading) {
		return nil
	}
	return reading()
}

func (w walker) read(ctx context.Context, folder *os.Root, path string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	file, err := folder.OpenFile(".", os.O_RDONLY|noWait, 0)
	if err != nil {
		return err
	}
	infos, err := file.Readdir(-1)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	prefix := path + "/"
	if path == "." {
		prefix = ""
	}
	for _, info := range infos {
		entry := Entry{FileInfo: info, Path: prefix + info.Name(), Parent: folder}
		descend, err := w.visit(entry)
		if err == nil && descend && info.IsDir() {
			err = w.enter(ctx, folder, info.Name(), entry.Path, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Remove removes whatever is at a path of root, also folders that are read-only.
func Remove(root *os.Root, path string) error {
	if root.RemoveAll(path) == nil {
		return nil
	}
	// Whatever fails here makes the second removal fail, which says why.
	_ = Walk(context.Background(), root, path, func(Entry) (bool, error) { return true, nil })
	return root.RemoveAll(path)
}

// HasOnlyFoldersAbove reports whether a path of root is reached through no link. It has forward slashes.
func HasOnlyFoldersAbove(root *os.Root, path string) (bool, error) {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if info, err := root.Lstat(path[:i]); err != nil || !info.IsDir() {
			return false, err
		}
	}
	return true, nil
}
