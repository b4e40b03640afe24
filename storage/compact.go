package storage

import (
	"errors"
	"runtime/debug"

	"github.com/dgraph-io/badger/v4"
)

// maxLevel0Tables is how many tables may gather at level 0 before they are merged.
const maxLevel0Tables = 3

// Compact merges the store's tables and frees the space of old values, in place of Badger's background
// compactors. Call it every so often: it costs next to nothing until there is something to merge, and
// writes go on during the merge.
func (s *Store) Compact() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	if s.closed.Load() {
		return ErrClosed
	}
	levels := s.db.Levels()
	if levels[0].NumTables < maxLevel0Tables {
		return nil
	}
	// A merge writes its new tables before it removes the old.
	needed := uint64(2*writeRoom + 2*valueLogSize)
	for _, level := range levels {
		needed += uint64(level.Size)
	}
	// Badger's tables have about 2 MiB each.
	neededInodes := needed>>20 + tooFewInodes
	if usage, err := diskUsage(s.dir); err != nil || usage.Free < needed || freeInodes(usage) < neededInodes {
		return err
	}
	// A merge would leave out what is damaged, or crash on it, and then delete the evidence.
	if err := s.verify(); err != nil {
		return err
	}
	defer debug.FreeOSMemory()
	s.isMerging.Store(true)
	defer s.isMerging.Store(false)
	err := s.db.Flatten(1)
	for err == nil {
		err = s.freeValueLog()
	}
	if !errors.Is(err, badger.ErrNoRewrite) {
		return err
	}
	return s.verify()
}

// freeValueLog moves what is still used out of one value log, and deletes that log.
func (s *Store) freeValueLog() (err error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := s.checkWritable(0); err != nil {
		return err
	}
	if fault := s.guard(func() { err = s.db.RunValueLogGC(0.5) }); fault != nil {
		return fault
	}
	return err
}
