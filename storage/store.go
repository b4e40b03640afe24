// Package storage keeps core's records in Badger.
package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/veglia-bot/veglia/core"
)

// valueLogSize is the size of one value log file, and so also the largest value that can be stored.
const valueLogSize = 16 << 20

// ErrInUse means that another process has the store open.
var ErrInUse = errors.New("the store is in use by another process")

// ErrClosed refuses any use of a store after Close.
var ErrClosed = errors.New("the store is closed")

// Store implements core.Store.
type Store struct {
	db  *badger.DB
	dir string
	// writer is held by every Update. Badger's own conflict detection would not be enough, because it
	// misses a key that is added to a range which another transaction has scanned.
	writer sync.Mutex
	// compacting is held by Compact, so that Close waits for it.
	compacting sync.Mutex
}

// Open opens the store in dir, creating it if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := ensureFormat(dir); err != nil {
		return nil, err
	}
	if err := makeRoom(dir, 0); err != nil {
		return nil, err
	}
	db, err := openWhenUnlocked(dir)
	if isLocked(err) {
		return nil, ErrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	return &Store{db: db, dir: dir}, nil
}

// openWhenUnlocked waits briefly for the folder's lock. The lock can outlast a process that was killed
// while it was starting another program: the child shares its open files until that program is loaded.
func openWhenUnlocked(dir string) (*badger.DB, error) {
	const longestWait, interval = time.Second, 20 * time.Millisecond
	db, err := openBadger(dir)
	for waited := time.Duration(0); isLocked(err) && waited < longestWait; waited += interval {
		time.Sleep(interval)
		db, err = openBadger(dir)
	}
	return db, err
}

// openBadger also opens a store whose last process was killed between creating a log file and sizing
// it. Badger fails at the first such empty file but repairs it, so each one takes one more try.
func openBadger(dir string) (*badger.DB, error) {
	retries := countEmptyLogs(dir)
	db, err := badger.Open(badgerOptions(dir))
	for ; err != nil && retries > 0; retries-- {
		db, err = badger.Open(badgerOptions(dir))
	}
	return db, err
}

// countEmptyLogs counts the memtable logs and value logs of size zero.
func countEmptyLogs(dir string) (count int) {
	// If the folder cannot be listed, Badger fails too, and says why.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension != ".mem" && extension != ".vlog" {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() == 0 {
			count++
		}
	}
	return count
}

// isLocked reports whether Badger could not take the folder's lock. It has to go by the wording: Badger
// declares no error for this, and flattens the system's error into text, so errors.Is finds nothing.
// Trying the lock ourselves would mean copying Badger's private way of locking on each system.
// TestAFolderInUseIsRefusedUntilItsStoreIsClosed fails if the wording changes.
func isLocked(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Another process is using this Badger database")
}

// badgerOptions make a small store that uses no CPU when idle. Badger's background compactors poll,
// so they are turned off, and Compact does their work.
func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithSyncWrites(true).
		// Never lower this: Badger exits when it reopens a crashed store with a smaller memtable.
		WithMemTableSize(4 << 20).
		WithNumMemtables(2).
		// A transaction holds 614 KiB, not counting values above this size.
		WithValueThreshold(4 << 10).
		WithValueLogFileSize(valueLogSize).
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

// Update implements core.Store.
func (s *Store) Update(change func(*core.Tx) error) error {
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.db.IsClosed() {
		return ErrClosed
	}
	var tx *core.Tx
	err := s.db.Update(func(txn *badger.Txn) error {
		data := &keyValues{txn: txn}
		tx = core.NewTx(data)
		if err := transactionError(tx, change(tx)); err != nil || data.written == 0 {
			return err
		}
		return makeRoom(s.dir, data.written)
	})
	if err == nil {
		tx.Committed()
	}
	return err
}

// View implements core.Store.
func (s *Store) View(read func(*core.Tx) error) error {
	return s.snapshot(func(data *keyValues) error {
		tx := core.NewTx(data)
		return transactionError(tx, read(tx))
	})
}

func (s *Store) snapshot(read func(*keyValues) error) error {
	if s.db.IsClosed() {
		return ErrClosed
	}
	return s.db.View(func(txn *badger.Txn) error { return read(&keyValues{txn: txn}) })
}

// Close waits for the writer and releases the folder. On a full disk it fails and leaves the store
// as a crash would, which loses nothing. Closing a closed store does nothing.
func (s *Store) Close() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.db.IsClosed() {
		return nil
	}
	if err := makeRoom(s.dir, 0); errors.Is(err, ErrDiskFull) {
		return err
	}
	return s.db.Close()
}

// transactionError is the error of a transaction whose function returned err. A failed access comes first,
// since whatever the function concluded after it came from missing data.
func transactionError(tx *core.Tx, err error) error {
	if tx.Err() != nil {
		return tx.Err()
	}
	return err
}
