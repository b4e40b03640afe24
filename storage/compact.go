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
// writes go on meanwhile.
func (s *Store) Compact() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	if s.db.IsClosed() {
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
	if usage, err := diskUsage(s.dir); err != nil || usage.Free < needed {
		return err
	}
	defer debug.FreeOSMemory()
	err := s.db.Flatten(1)
	for err == nil {
		err = s.db.RunValueLogGC(0.5)
	}
	if errors.Is(err, badger.ErrNoRewrite) {
		return nil
	}
	return err
}
