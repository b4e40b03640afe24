package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	memtableSize = 4 << 20
	// Values above largeValueSize go to a value log.
	largeValueSize = 4 << 10
	// valueLogSize is the size of one value log file, and so also the largest value that can be stored.
	valueLogSize = 16 << 20
)

// Open opens the store in dir, creating it if need be. It reads all of the store first, and if any commit is
// missing it fails with ErrDamaged and has changed nothing. A store of an earlier format is migrated.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := Lock(dir)
	if errors.Is(err, ErrInUse) {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock}
	if err == nil {
		if err = s.open(); err != nil {
			lock.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	return s, nil
}

// Remade names the files that Open found damaged and made anew. They hold no records, so nothing was lost.
func (s *Store) Remade() []string { return s.remade }

func (s *Store) open() error {
	format, err := readFormat(s.dir)
	if err != nil {
		return err
	}
	files, err := listFolder(s.dir)
	if err != nil {
		return err
	}
	expected, markErr := readMark(s.dir)
	tables, err := inspect(s.dir, files, expected)
	if err != nil {
		return err
	}

	if err := makeRoom(s.dir, 0); err != nil {
		return err
	}
	if err := keepEarlierFormat(s.dir, files, format); err != nil {
		return err
	}
	if err := s.removeBadAuxiliaries(markErr); err != nil {
		return err
	}
	if s.db, err = openBadger(s.dir, files); err != nil {
		return err
	}
	if newest := s.db.MaxVersion(); markErr != nil {
		expected = mark{since: newest, last: newest}
	}
	s.health.mark = expected
	if s.markFile, err = openMark(s.dir, expected); err == nil {
		err = s.beginWatching(tables)
	}
	if err != nil {
		return errors.Join(err, s.db.Close())
	}
	if err := s.upgrade(format); err != nil {
		// Close fails too if the store takes no writes, and then for the same reason.
		_ = s.Close()
		return err
	}
	// Badger has read a part of every table.
	releasePages(s.dir)
	return nil
}

// removeBadAuxiliaries removes the files that hold no records and cannot be used, so that they are made anew.
func (s *Store) removeBadAuxiliaries(markErr error) error {
	const (
		// With no encryption, the registry of keys is a random vector and these words.
		vectorSize, registryText = 16, "Hello Badger"
		// The statistics of the value logs grow in steps of this size.
		statisticsFile, statisticsStep = "DISCARD", 1 << 20
	)
	check := func(name string, isUsable func(*os.File, int64) bool) {
		file, err := os.OpenFile(filepath.Join(s.dir, name), os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) {
			return
		}
		if err == nil {
			defer file.Close()
			if info, err := file.Stat(); err == nil && isUsable(file, info.Size()) {
				return
			}
		}
		s.remade = append(s.remade, name)
	}
	check(markFile, func(*os.File, int64) bool { return markErr == nil })
	check(statisticsFile, func(_ *os.File, size int64) bool { return size%statisticsStep == 0 })
	check(badger.KeyRegistryFileName, func(file *os.File, size int64) bool {
		text := make([]byte, len(registryText))
		_, err := file.ReadAt(text, vectorSize)
		return err == nil && string(text) == registryText && size == int64(vectorSize+len(text))
	})
	for _, name := range s.remade {
		if err := os.Remove(filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// openBadger first removes the logs that are shorter than their header, as a process leaves them that is killed
// between creating a log and sizing it. Badger fails at those, and inspect has shown that nothing in them is needed.
func openBadger(dir string, files folder) (*badger.DB, error) {
	for _, name := range slices.Concat(files.named(memtableLog), files.named(valueLog)) {
		if files[name].Size() >= logHeaderSize {
			continue
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return badger.Open(badgerOptions(dir))
}

// badgerOptions make a small store that uses no CPU when idle. Badger's background compactors poll,
// so they are turned off, and Compact does their work.
func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithSyncWrites(true).
		// Open holds the lock already.
		WithBypassLockGuard(true).
		// Never lower this: Badger exits when it reopens a crashed store with a smaller memtable.
		WithMemTableSize(memtableSize).
		WithNumMemtables(2).
		// A transaction holds 614 KiB, not counting values above this size.
		WithValueThreshold(largeValueSize).
		WithValueLogFileSize(valueLogSize).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithVerifyValueChecksum(true).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithNumCompactors(0).
		WithNumLevelZeroTables(2).
		WithNumLevelZeroTablesStall(1000).
		WithNumGoroutines(1).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithLogger(nil)
}
