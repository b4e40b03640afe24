// Package storage keeps core's records in Badger.
package storage

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/veglia-bot/veglia/core"
)

// valueLogSize is also the largest value that can be stored.
const valueLogSize = 16 << 20

// ErrInUse means that another process has the store open.
var ErrInUse = errors.New("the store is in use by another process")

// Store implements core.Store.
type Store struct {
	db  *badger.DB
	dir string
	// writer is held by every Update: Badger's scans do not conflict with new keys.
	writer     sync.Mutex
	compacting sync.Mutex
}

// Open opens the store in dir, creating it if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := claimFormat(dir); err != nil {
		return nil, err
	}
	if err := makeRoom(dir, 0); err != nil {
		return nil, err
	}
	db, err := badger.Open(badgerOptions(dir))
	// A kill can leave an empty value log and an empty memtable. Each failed Open repairs one.
	for retries := 2; retries > 0 && err != nil && strings.Contains(err.Error(), "Create a new file"); retries-- {
		db, err = badger.Open(badgerOptions(dir))
	}
	if err != nil && strings.Contains(err.Error(), "Another process is using this Badger database") {
		return nil, ErrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	return &Store{db: db, dir: dir}, nil
}

// badgerOptions make a small store that is silent when idle. It has no compactors, which poll.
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
	var tx *core.Tx
	err := s.db.Update(func(txn *badger.Txn) error {
		data := &keyValues{txn: txn}
		tx = core.NewTx(data)
		if err := outcome(tx, change(tx)); err != nil || data.written == 0 {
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
	return s.db.View(func(txn *badger.Txn) error {
		tx := core.NewTx(&keyValues{txn: txn})
		return outcome(tx, read(tx))
	})
}

// Close waits for the writer and releases the folder. On a full disk it fails and leaves the store
// as a crash would, which loses nothing.
func (s *Store) Close() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := makeRoom(s.dir, 0); errors.Is(err, ErrDiskFull) {
		return err
	}
	return s.db.Close()
}

// outcome prefers a failed access, since whatever the caller concluded came from missing data.
func outcome(tx *core.Tx, err error) error {
	if tx.Err() != nil {
		return tx.Err()
	}
	return err
}
