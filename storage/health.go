package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// health is what an open store knows of its files. Other programs can change them at any time, and Badger would go
// on writing to a file that is deleted, or crash on one that is cut.
type health struct {
	mu   sync.Mutex
	mark mark
	// files is the folder as it was when it was last found whole, and tables are those that were then in use.
	files  folder
	tables []string
	// failure is why the store takes no more writes until it is opened again.
	failure error
	// refusal is what the observer was last told.
	refusal string
}

// Check fails if the store can take no writes. It reads the files again if they have changed other than by commits.
// Call it every so often.
func (s *Store) Check() error {
	if s.closed.Load() {
		return ErrClosed
	}
	s.health.mu.Lock()
	known := s.health.files
	s.health.mu.Unlock()
	// A folder that cannot be listed fails the check below.
	if files, err := listFolder(s.dir); err == nil && !known.equal(files) && s.isInPlace() {
		if err := s.verify(); err != nil {
			return s.refuse(err)
		}
	}
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.closed.Load() {
		return ErrClosed
	}
	return s.refuse(s.checkWritable(0))
}

// isInPlace reports whether the store's path still leads to the folder that was opened.
func (s *Store) isInPlace() bool {
	info, err := os.Stat(s.dir)
	return err == nil && os.SameFile(info, s.place)
}

// verify reads all the files, while the store stays in use.
func (s *Store) verify() error {
	// Files that come and go during an inspection look like damage, so such a result does not count.
	const attempts = 5
	for range attempts {
		s.health.mu.Lock()
		expected, failure := s.health.mark, s.health.failure
		s.health.mu.Unlock()
		if failure != nil {
			return failure
		}
		before, err := listFolder(s.dir)
		if err != nil || len(before) == 0 || !s.isInPlace() {
			return s.folderGone(err)
		}
		tables, err := inspect(s.dir, before, expected)
		if err == nil {
			s.health.mu.Lock()
			s.health.files, s.health.tables = before, tables
			s.health.mu.Unlock()
			return nil
		}
		if after, listErr := listFolder(s.dir); listErr != nil || !before.equal(after) {
			continue
		}
		if errors.Is(err, ErrDamaged) {
			return s.fail(err)
		}
		return err
	}
	return nil
}

func (s *Store) folderGone(cause error) error {
	if cause != nil && !errors.Is(cause, fs.ErrNotExist) {
		return cause
	}
	return errors.Join(Missing(s.dir), cause)
}

func (s *Store) beginWatching(tables []string) (err error) {
	if s.place, err = os.Stat(s.dir); err != nil {
		return err
	}
	files, err := listFolder(s.dir)
	if err != nil {
		return err
	}
	s.health.files, s.health.tables = files, tables
	s.logs = [...]fs.FileInfo{files.newest(memtableLog), files.newest(valueLog)}
	if slices.Contains(s.logs[:], nil) {
		return s.folderGone(nil)
	}
	return nil
}

// checkWritable fails unless a commit of some size can be made and will be found again. The caller holds the writer.
func (s *Store) checkWritable(size uint64) error {
	s.health.mu.Lock()
	files, tables, failure := s.health.files, s.health.tables, s.health.failure
	s.health.mu.Unlock()
	if failure != nil {
		return failure
	}
	if info, err := os.Stat(s.dir); err != nil || !os.SameFile(info, s.place) {
		return s.folderGone(err)
	}
	if err := s.checkLogs(); err != nil {
		return err
	}
	// Badger takes a damaged block of a table for an empty one, and nothing may be concluded from that.
	hasChanged := func(name string) bool {
		info, err := os.Stat(filepath.Join(s.dir, name))
		was := files[name]
		return err != nil || was == nil || info.Size() != was.Size() || !info.ModTime().Equal(was.ModTime())
	}
	if !s.isMerging.Load() && slices.ContainsFunc(tables, hasChanged) {
		if err := s.verify(); err != nil {
			return err
		}
	}
	return s.makeRoomFor(size)
}

// checkLogs fails unless the two logs that Badger is writing to are still in the folder, at their full size.
func (s *Store) checkLogs() error {
	for i, log := range s.logs {
		info, err := os.Stat(filepath.Join(s.dir, log.Name()))
		if err == nil && os.SameFile(info, log) && info.Size() >= log.Size() {
			continue
		}
		files, err := listFolder(s.dir)
		if err != nil {
			return err
		}
		// Badger cuts or removes a log that is full, once it has begun the next.
		next := files.newest(filepath.Ext(log.Name()))
		if next == nil || numberOf(next.Name()) <= numberOf(log.Name()) || next.Size() < log.Size() {
			return s.fail(damaged(s.dir, core.Say("store.file_changed").With("File", log.Name())))
		}
		s.logs[i] = next
	}
	return nil
}

// guard makes a call to Badger. A file that is cut or overwritten while Badger has it in memory makes such a call
// fault, panic or fail an assertion, which becomes an error here.
func (s *Store) guard(call func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = s.failRead(fmt.Sprint(cause))
		}
	}()
	call()
	return nil
}

// failRead fails the store after a read that found damage. It names the damaged file if it can.
func (s *Store) failRead(cause string) error {
	if s.closed.Load() {
		return ErrClosed
	}
	if err := s.verify(); errors.Is(err, ErrDamaged) {
		return s.fail(err)
	}
	return s.fail(damaged(s.dir, core.Say("store.read_failed").With("Error", cause)))
}

// fail ends all writing, and returns the first reason that was given for that.
func (s *Store) fail(reason error) error {
	s.health.mu.Lock()
	if s.health.failure == nil {
		s.health.failure = reason
	}
	s.health.mu.Unlock()
	return s.refuse(reason)
}

func (s *Store) hasFailed() bool {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	return s.health.failure != nil
}

// refuse tells the observer why writes are refused, or with nil that they are not, if that is news. It returns the
// reason.
func (s *Store) refuse(reason error) error {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	if s.health.failure != nil {
		reason = s.health.failure
	}
	text := ""
	if reason != nil {
		text = reason.Error()
	}
	if tell := s.observer.Refusing; tell != nil && text != s.health.refusal {
		s.health.refusal = text
		tell(reason)
	}
	return reason
}
