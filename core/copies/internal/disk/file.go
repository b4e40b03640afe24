package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const noWait = syscall.O_NONBLOCK

// Open opens a regular file of at most limit bytes.
func Open(root *os.Root, path string, limit int64) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(path, os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		file.Close()
		return nil, nil, cmp.Or(err, fmt.Errorf("%s is not a regular file of at most %d bytes", path, limit))
	}
	return file, info, nil
}

// Unlock gives the user back the right to read a regular file.
func Unlock(entry Entry) {
	if mode := entry.Mode(); mode.IsRegular() && mode.Perm()&0o400 == 0 {
		// If this fails, so does the reading.
		_ = entry.Parent.Chmod(entry.Name(), mode.Perm()|0o400)
	}
}

// Read reads a regular file of at most limit bytes.
func Read(root *os.Root, path string, limit int64) ([]byte, error) {
	file, info, err := Open(root, path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	return content, err
}

// Copy copies a regular file of at most limit bytes to a new one, with its permissions and its time of modification.
// The two share their blocks where the file system can do that.
func Copy(root *os.Root, path string, limit int64, to string) error {
	from, info, err := Open(root, path, limit)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := copyContent(from, info, to); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// copyBytes on Linux uses copy_file_range, which shares blocks where it can.
func copyBytes(from *os.File, info fs.FileInfo, to string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL|noWait, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(from, info.Size()))
	return errors.Join(err, file.Close())
}

// Write makes a file, and the folders that lead to it. The path must be one that no run can write.
func Write(path, content string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

// RemovePath is Remove for a path whose folder no run can write.
func RemovePath(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return Remove(parent, filepath.Base(path))
}

// Share gives a file that never changes a second name: a hard link or, on another file system, a copy.
func Share(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(to), 0o755) == nil {
		err = os.Link(from, to)
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return Publish(filepath.Dir(to), source, func() (string, error) { return to, nil })
}

// Publish writes content to a read-only file that appears whole or not at all, also after a power cut. It is drafted in
// folder, and name is asked for its path once all is read.
func Publish(folder string, content io.Reader, name func() (string, error)) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, "tmp_")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Sync(), draft.Close(), os.Chmod(draft.Name(), 0o444)); err != nil {
		return err
	}
	path, err := name()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// SyncFolders makes the names in some folders survive a power cut, where the system can do that.
func SyncFolders(folders ...string) {
	for _, path := range folders {
		if folder, err := os.Open(path); err == nil {
			_ = folder.Sync()
			folder.Close()
		}
	}
}
