package storage

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
)

const tableFile = ".sst"

// folder is the files that hold a store's records, by name, as they were at one moment.
type folder map[string]fs.FileInfo

// Exists reports whether dir has anything of a store in it, whole or not.
func Exists(dir string) bool {
	files, err := listFolder(dir)
	return len(files) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist)
}

func listFolder(dir string) (folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := folder{}
	for _, entry := range entries {
		name := entry.Name()
		isNumbered := slices.Contains([]string{tableFile, memtableLog, valueLog}, filepath.Ext(name))
		if !isNumbered && name != badger.ManifestFilename && name != markFile {
			continue
		}
		// An open store may have removed the file meanwhile.
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			files[name] = info
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// named lists the files with an extension, lowest number first.
func (f folder) named(extension string) (names []string) {
	for name := range f {
		if filepath.Ext(name) == extension {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return int(numberOf(a)) - int(numberOf(b)) })
	return names
}

// newest is the file with an extension that has the highest number, or nil.
func (f folder) newest(extension string) fs.FileInfo {
	if names := f.named(extension); len(names) > 0 {
		return f[names[len(names)-1]]
	}
	return nil
}

// equal reports whether nothing has happened between two listings but commits.
func (f folder) equal(other folder) bool {
	writtenLog := f.newest(valueLog)
	return maps.EqualFunc(f, other, func(a, b fs.FileInfo) bool {
		isWritten := a == writtenLog || a.Name() == markFile || filepath.Ext(a.Name()) == memtableLog
		return a.Size() == b.Size() && (isWritten || a.ModTime().Equal(b.ModTime()))
	})
}

// numberOf is the number in a file's name, or zero if Badger did not name the file.
func numberOf(name string) uint64 {
	number, err := strconv.ParseUint(strings.TrimSuffix(name, filepath.Ext(name)), 10, 32)
	if err != nil {
		return 0
	}
	return number
}
