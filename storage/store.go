// Package storage keeps core's records in Badger.
package storage

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/veglia-bot/veglia/core"
)

// ErrClosed refuses any use of a store after Close.
var ErrClosed = errors.New("the store is closed")

// Store implements core.Store.
type Store struct {
	db  *badger.DB
	dir string
	// place is the folder that dir led to when the store was opened.
	place    fs.FileInfo
	lock     io.Closer
	remade   []string
	observer Observer
	health   health
	closed   atomic.Bool
	pages    pageLimit

	// writer is held by every Update, and guards the two fields after it. Badger's own conflict detection would not
	// be enough, because it misses a key that is added to a range which another transaction has scanned.
	writer   sync.Mutex
	markFile *os.File
	// logs are the memtable's log and the value log that Badger is writing to.
	logs [2]fs.FileInfo

	// compacting is held by Compact, so that Close waits for it.
	compacting sync.Mutex
	isMerging  atomic.Bool
}

// Observer is told what happens to a store. Each function may be nil, and none may call Update.
type Observer struct {
	// Refusing is told why the store takes no writes, and nil once it takes them again. It must not use the store.
	Refusing func(reason error)
	// Damaged is told of the damaged records that a transaction stepped over. While it is nil, so that nobody would
	// learn of them, such a record fails its transaction instead.
	Damaged func([]core.DamagedRecord)
	// Committed is called after each commit that wrote anything. It must not block.
	Committed func()
	// Changed is called after each commit that wrote a key for which Watches is true, before Update returns.
	Watches func(key string) bool
	Changed func()
}

// Observe sets the observer. Call it before the store is shared between goroutines.
func (s *Store) Observe(observer Observer) { s.observer = observer }

// Update implements core.Store.
func (s *Store) Update(change func(*core.Tx) error) error {
	var tx *core.Tx
	return s.write(func(data *keyValues) error {
		tx = core.NewTx(data)
		return s.transact(tx, change)
	}, func() { tx.Committed() })
}

// View implements core.Store.
func (s *Store) View(read func(*core.Tx) error) error {
	return s.snapshot(func(data *keyValues) error { return s.transact(core.NewTx(data), read) })
}

// transact returns a failed access before the function's own error, since whatever the function concluded after it
// came from missing data.
func (s *Store) transact(tx *core.Tx, use func(*core.Tx) error) error {
	if s.observer.Damaged != nil {
		tx.StepOverDamage()
	}
	err := use(tx)
	if records := tx.Damaged(); len(records) > 0 {
		s.observer.Damaged(records)
	}
	if tx.Err() != nil {
		return tx.Err()
	}
	return err
}

// write commits what change writes, and then calls committed while it still holds the writer.
func (s *Store) write(change func(*keyValues) error, committed func()) error {
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.closed.Load() {
		return ErrClosed
	}
	data := s.begin(true)
	defer data.discard()
	if err := change(data); err != nil {
		return err
	}
	if data.written > 0 {
		if err := s.commit(data); err != nil {
			return err
		}
	}
	committed()
	if data.written > 0 && s.observer.Committed != nil {
		s.observer.Committed()
	}
	if data.isWatched {
		s.observer.Changed()
	}
	return nil
}

func (s *Store) commit(data *keyValues) error {
	if err := data.txn.Set([]byte(lastCommitKey), nil); err != nil {
		return err
	}
	if err := s.checkWritable(data.written); err != nil {
		return s.refuse(err)
	}
	// There is one writer, so each commit has the number after the one that it read from.
	number := data.txn.ReadTs() + 1
	if err := data.txn.Commit(); err != nil {
		// Badger may now be without a log, and would end the process at the next write.
		return s.fail(core.Say("store.write_failed").With("Dir", s.dir).With("Error", err.Error()))
	}
	s.health.mu.Lock()
	s.health.mark.last = number
	encoded := s.health.mark.encode()
	s.health.mu.Unlock()
	if _, err := s.markFile.WriteAt(encoded, 0); err != nil {
		slog.Info("the count of commits stays behind until the next one", "error", err)
	}
	// The commit stands, even if a reader has found damage meanwhile.
	_ = s.refuse(nil)
	return nil
}

func (s *Store) snapshot(read func(*keyValues) error) error {
	if s.closed.Load() {
		return ErrClosed
	}
	data := s.begin(false)
	defer data.discard()
	return read(data)
}

// Close waits for the writer and releases the folder. If the store takes no writes, it fails and leaves the files
// as a crash would, which loses nothing. Closing a closed store does nothing.
func (s *Store) Close() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.closed.Load() {
		return nil
	}
	// Badger writes a table as it closes, and would try for ever.
	err := s.checkWritable(0)
	s.closed.Store(true)
	if err == nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.markFile.Close(), s.lock.Close())
}
