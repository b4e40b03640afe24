package safefile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged means that someone else has saved the file, or is saving it. Their content stays.
var ErrChanged = errors.New("the file has changed")

// Exchange swaps two files in one step. It fails with errors.ErrUnsupported where the system cannot.
func Exchange(one, other string) error { return exchange(one, other) }

// RenameNew renames a file, and fails with fs.ErrExist rather than replace another.
func RenameNew(from, to string) error {
	err := renameNew(from, to)
	if errors.Is(err, errors.ErrUnsupported) {
		if _, err = os.Lstat(to); err != nil {
			return os.Rename(from, to)
		}
		err = fs.ErrExist
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// CompareAndSwap gives one of the owner's files new content, if it still has the old. The file keeps its mode and,
// if this process may set that, its owner. A symbolic link to it stays one, and a missing file counts as empty. A crash
// leaves either the old content or the new.
func CompareAndSwap(path string, old, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(old) == 0:
		return create(path, content)
	case err != nil:
		return err
	case info.Mode().Perm()&0o200 == 0:
		return &fs.PathError{Op: "write", Path: path, Err: fs.ErrPermission}
	}
	draft, err := writeDraft(path, content)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	copyOwner(draft, info)
	if err := os.Chmod(draft, info.Mode().Perm()); err != nil {
		return err
	}
	if !holds(path, old) {
		return ErrChanged
	}
	if err := exchange(path, draft); errors.Is(err, errors.ErrUnsupported) {
		return os.Rename(draft, path)
	} else if err != nil || holds(draft, old) {
		return err
	}
	return errors.Join(ErrChanged, putBack(path, draft, content))
}

// putBack returns to path a save that came just before an exchange, which moved it to displaced and left our content
// in its place. If yet another save has replaced that content, the later one stays.
func putBack(path, displaced string, ours []byte) error {
	if exchange(path, displaced) == nil && holds(displaced, ours) {
		return nil
	}
	return os.Rename(displaced, path)
}

func holds(path string, content []byte) bool {
	if IsBeingWritten(path) {
		return false
	}
	found, err := os.ReadFile(path)
	return err == nil && bytes.Equal(found, content)
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := writeDraft(path, content)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if err = RenameNew(draft, path); errors.Is(err, fs.ErrExist) {
		return ErrChanged
	}
	return err
}
