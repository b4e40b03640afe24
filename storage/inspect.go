package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"

	"github.com/veglia-bot/veglia/core"
)

// ErrDamaged means that the store's files no longer hold all that was committed.
var ErrDamaged = core.Say("store.damaged").Blaming(core.StorePart)

// Missing is the error for a store that should be in dir and is not.
func Missing(dir string) error { return damaged(dir, core.Say("store.folder_missing")) }

func damaged(dir string, what core.Phrase) core.Phrase {
	return ErrDamaged.With("Dir", dir).WithPhrase("What", what)
}

// inspection finds out whether a store's files hold every commit, and changes none of them. It must come before
// Badger opens them, since Badger deletes the tables that its manifest does not name and cuts off the damaged end of
// a log, and reports neither.
type inspection struct {
	dir   string
	files folder
	// tables are those that the manifest names, and inTables is the newest commit in them.
	tables   []string
	inTables uint64
	// inLogs has the commits in the memtables' logs.
	inLogs map[uint64]bool
	// large has, for each key, the newest version whose value is in a value log.
	large map[string]largeValue
}

type largeValue struct {
	version uint64
	// places has more than one after the value was moved to a newer log.
	places []valuePlace
}

type valuePlace struct {
	log uint64
	end int64
}

// inspect returns the names of the tables in use, or ErrDamaged.
func inspect(dir string, files folder, expected mark) (tables []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	in := &inspection{dir: dir, files: files, inLogs: map[uint64]bool{}, large: map[string]largeValue{}}
	if err := in.readManifest(); err != nil {
		return nil, err
	}
	if err := in.readEntries(in.noteLargeValue); err != nil {
		return nil, err
	}
	if err := in.checkUnnamedTables(); err != nil {
		return nil, err
	}
	missing := 0
	for commit := max(in.inTables, expected.since) + 1; commit <= expected.last; commit++ {
		if !in.inLogs[commit] {
			missing++
		}
	}
	if missing > 0 {
		return nil, damaged(dir, core.Say("store.commits_lost").Counting(missing))
	}
	return in.tables, in.checkLargeValues()
}

// read opens a file as Badger will, for writing too, so that a file that Badger could not use is found beforehand.
func (in *inspection) read(name string, read func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Join(in.dir, name), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(in.dir, core.Say("store.file_missing").With("File", name))
	}
	if err != nil {
		return err
	}
	defer file.Close()
	err = read(file)
	if _, isOfSystem := errors.AsType[*fs.PathError](err); err == nil || isOfSystem {
		return err
	}
	return in.badFile(name)
}

func (in *inspection) badFile(name string) error {
	return damaged(in.dir, core.Say("store.file_bad").With("File", name))
}

func (in *inspection) readManifest() error {
	return in.read(badger.ManifestFilename, func(file *os.File) error {
		manifest, _, err := badger.ReplayManifestFile(file, 0, badgerOptions(in.dir))
		for _, id := range slices.Sorted(maps.Keys(manifest.Tables)) {
			in.tables = append(in.tables, table.IDToFilename(id))
		}
		return err
	})
}

// readEntries visits every entry that Badger will find, and notes which commits there are.
func (in *inspection) readEntries(visit func(entry)) error {
	for _, name := range in.tables {
		if err := in.read(name, func(file *os.File) error {
			newest, err := readTable(file, visit)
			in.inTables = max(in.inTables, newest)
			return err
		}); err != nil {
			return err
		}
	}
	for _, name := range in.files.named(memtableLog) {
		var uncommitted []entry
		if _, err := in.readLog(name, func(e entry) {
			switch {
			case e.flags&inTransaction != 0:
				uncommitted = append(uncommitted, entry{own: slices.Clone(e.own), flags: e.flags, value: placeIn(e)})
			case e.flags&endsCommit != 0:
				_, commit := e.key()
				in.inLogs[commit] = true
				for _, committed := range uncommitted {
					visit(committed)
				}
				uncommitted = uncommitted[:0]
			default:
				visit(e)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// placeIn copies the value of an entry if it is a place in a value log. No other value is looked at.
func placeIn(e entry) []byte {
	if e.flags&inValueLog == 0 {
		return nil
	}
	return slices.Clone(e.value)
}

func (in *inspection) readLog(name string, visit func(entry)) (end int64, err error) {
	if numberOf(name) == 0 {
		return 0, core.Say("store.stray_file").With("File", filepath.Join(in.dir, name))
	}
	err = in.read(name, func(file *os.File) (err error) {
		end, err = readLog(file, visit)
		return err
	})
	return end, err
}

// checkUnnamedTables fails if a table that Badger would delete has commits that are nowhere else. A crash can leave
// such a table too, but then its commits are still in a log or in older tables.
func (in *inspection) checkUnnamedTables() error {
	for _, name := range in.files.named(tableFile) {
		if len(in.tables) > 0 && numberOf(name) <= numberOf(in.tables[len(in.tables)-1]) {
			continue
		}
		var newest uint64
		err := in.read(name, func(file *os.File) (err error) {
			newest, err = readTable(file, func(entry) {})
			return err
		})
		switch {
		case errors.Is(err, ErrDamaged):
			// It was being written.
		case err != nil:
			return err
		case newest > in.inTables && !in.inLogs[newest]:
			return in.badFile(badger.ManifestFilename)
		}
	}
	return nil
}

func (in *inspection) noteLargeValue(e entry) {
	if e.flags&inValueLog == 0 {
		return
	}
	key, version := e.key()
	value := in.large[key]
	if version < value.version {
		return
	}
	if version > value.version {
		value = largeValue{version: version}
	}
	number := binary.NativeEndian.Uint32
	log, size, offset := number(e.value), number(e.value[4:]), number(e.value[8:])
	value.places = append(value.places, valuePlace{log: uint64(log), end: int64(offset) + int64(size)})
	in.large[key] = value
}

// checkLargeValues fails unless each large value that is still in use lies in the whole part of a value log.
func (in *inspection) checkLargeValues() error {
	ends := map[uint64]int64{}
	for _, name := range in.files.named(valueLog) {
		end, err := in.readLog(name, func(entry) {})
		if err != nil {
			return err
		}
		ends[numberOf(name)] = end
	}
	maps.DeleteFunc(in.large, func(_ string, value largeValue) bool {
		return slices.ContainsFunc(value.places, func(place valuePlace) bool { return place.end <= ends[place.log] })
	})
	if len(in.large) == 0 {
		return nil
	}
	// A value that has since been replaced or deleted is no loss.
	if err := in.readEntries(func(e entry) {
		if key, version := e.key(); version > in.large[key].version {
			delete(in.large, key)
		}
	}); err != nil || len(in.large) == 0 {
		return err
	}
	places := in.large[slices.Min(slices.Collect(maps.Keys(in.large)))].places
	name := fmt.Sprintf("%06d%s", places[len(places)-1].log, valueLog)
	return in.read(name, func(*os.File) error { return errBadLog })
}
