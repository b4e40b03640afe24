package landing

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

// What a folder can have at a path, besides git's modes.
var (
	emptyFolder = entry{Mode: "empty folder"}
	fullFolder  = entry{Mode: "folder"}
	specialFile = entry{Mode: "special"}
)

// errTouched says that a file is not as it was a moment ago.
var errTouched = errors.New("the file was changed")

// fileStep replaces one file of the folder. Old and New hash the bytes on the disk, with no filter.
type fileStep struct {
	Path storedPath `json:"path"`
	Old  entry      `json:"old"`
	New  entry      `json:"new"`
	// Target is New as git has it, and Staged what the index had.
	Target entry `json:"target"`
	Staged entry `json:"staged"`
}

// folder is a work tree whose files are replaced by renames. Each step has a slot in the scratch folder, which holds
// the new file before the step and the old one after it. So the disk itself tells which steps were taken, and a file
// that the owner saves at any instant is displaced, never destroyed.
type folder struct {
	Root       storedPath `json:"root"`
	Scratch    storedPath `json:"scratch"`
	HashLength int        `json:"hash_length"`
}

func (f folder) path(name string) string { return filepath.Join(string(f.Root), name) }

func (f folder) scratch(name string) string { return filepath.Join(string(f.Scratch), name) }

func (f folder) slot(step int) string { return f.scratch(strconv.Itoa(step)) }

// obstacle gives the path above a name that is a file or a link, if there is one.
func (f folder) obstacle(name string) string {
	for i, char := range []byte(name) {
		if char != '/' {
			continue
		}
		if info, err := os.Lstat(f.path(name[:i])); err != nil {
			return ""
		} else if !info.IsDir() {
			return name[:i]
		}
	}
	return ""
}

// find gives what the work tree has under a name. It follows no link.
func (f folder) find(name string) (entry, error) {
	if f.obstacle(name) != "" {
		return entry{}, nil
	}
	return f.read(f.path(name))
}

func (f folder) read(path string) (entry, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return entry{}, nil
	case err != nil:
		return entry{}, err
	case info.IsDir():
		if inside, err := os.ReadDir(path); err != nil || len(inside) > 0 {
			return fullFolder, err
		}
		return emptyFolder, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return entry{}, err
		}
		return f.hash(modeLink, int64(len(target)), strings.NewReader(filepath.ToSlash(target)))
	case !info.Mode().IsRegular():
		return specialFile, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return entry{}, err
	}
	defer file.Close()
	if info.Mode()&0o100 != 0 {
		return f.hash(modeExecutable, info.Size(), file)
	}
	return f.hash(modeFile, info.Size(), file)
}

// hash names some content as git does.
func (f folder) hash(mode string, size int64, content io.Reader) (entry, error) {
	digest := sha1.New()
	if f.HashLength == 2*sha256.Size {
		digest = sha256.New()
	}
	fmt.Fprintf(digest, "blob %d\x00", size)
	_, err := io.Copy(digest, content)
	return entry{mode, hex.EncodeToString(digest.Sum(nil))}, err
}

// holds reports whether a slot has exactly some content, which nobody is about to change.
func (f folder) holds(slot string, content entry) bool {
	if info, err := os.Lstat(slot); err == nil && info.Mode().IsRegular() && safefile.IsBeingWritten(slot) {
		return false
	}
	found, err := f.read(slot)
	return err == nil && found == content
}

// swap puts what a slot has in the place of what the work tree should have under a name. Either may be nothing. If the
// work tree has something else, that stays, and the error is errTouched.
func (f folder) swap(name, slot string, present, next entry) error {
	if found, err := f.find(name); err != nil {
		return err
	} else if f.obstacle(name) != "" || present.exists() && found != present {
		return errTouched
	}
	path := f.path(name)
	if !present.exists() {
		return f.create(path, slot)
	}
	forth := func() error { return exchange(path, slot) }
	back := forth
	if !next.exists() {
		forth = func() error { return safefile.RenameNew(path, slot) }
		back = func() error { return safefile.RenameNew(slot, path) }
	}
	if err := forth(); errors.Is(err, fs.ErrNotExist) {
		return errTouched
	} else if err != nil {
		return err
	}
	if !f.holds(slot, present) {
		err := back()
		if returned, _ := f.read(slot); err == nil && next.exists() && returned != next {
			// The owner has saved over our file meanwhile. That is the newer version, so it keeps the name.
			err = forth()
		}
		return errors.Join(errTouched, err)
	}
	if !next.exists() {
		// As git does, remove the folders that are now empty.
		for dir := filepath.Dir(path); dir != string(f.Root) && syscall.Rmdir(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

func (f folder) create(path, slot string) error {
	removeEmptyFolders(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err := safefile.RenameNew(slot, path)
	if errors.Is(err, fs.ErrExist) {
		return errTouched
	}
	return err
}

func removeEmptyFolders(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		inside, _ := os.ReadDir(path)
		for _, one := range inside {
			removeEmptyFolders(filepath.Join(path, one.Name()))
		}
		_ = syscall.Rmdir(path) // It fails if a file is left.
	}
}

// aside ends the name under which a work tree's file waits beside its slot, where the system cannot exchange two files.
const aside = ".aside"

// exchange swaps a file of the work tree with that in a slot.
func exchange(path, slot string) error {
	err := safefile.Exchange(path, slot)
	if errors.Is(err, errors.ErrUnsupported) {
		return exchangeInSteps(path, slot)
	}
	if err != nil {
		return &os.LinkError{Op: "exchange", Old: path, New: slot, Err: err}
	}
	return nil
}

func exchangeInSteps(path, slot string) error {
	if err := safefile.RenameNew(path, slot+aside); err != nil {
		return err
	}
	err := safefile.RenameNew(slot, path)
	if errors.Is(err, fs.ErrExist) {
		err = errTouched
	}
	finishExchange(path, slot)
	return err
}

// finishExchange completes an exchangeInSteps that has placed its file, and takes back one that has not. The file
// stays aside if the owner has made another in its place.
func finishExchange(path, slot string) {
	if errors.Is(safefile.RenameNew(slot+aside, slot), fs.ErrExist) {
		_ = safefile.RenameNew(slot+aside, path)
	}
}
