package runindex

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Refresh indexes the blocks that have filled up, and the runs that have ended since their block was indexed. It also
// takes out what has expired, so call it after records from before an instant were removed. Each block is read on a
// snapshot and written in a transaction of its own.
func Refresh(store core.Store, expiredBefore time.Time) error {
	newest, err := core.Read(store, newestID)
	walk := refresher{block: 1, expiredBefore: expiredBefore, mayHaveExpired: true}
	for walk.block != 0 && walk.block < blockOf(newest+1) && err == nil {
		var write func(*core.Tx) error
		if write, err = core.Read(store, walk.step); err == nil && write != nil {
			err = store.Update(write)
		}
	}
	return err
}

// refresher goes up through the blocks. Its block is zero once there are no more.
type refresher struct {
	block          blockID
	expiredBefore  time.Time
	mayHaveExpired bool
}

// step reads one block and moves on. It gives the write that brings that block's records up to date, or nil.
func (r *refresher) step(tx *core.Tx) func(*core.Tx) error {
	block := r.block
	r.block++
	storedWords, storedOutcomes := wordBlocks.In(tx).Encoded(block), outcomeBlocks.In(tx).Encoded(block)
	if mayBeSkipped(storedWords) && mayBeSkipped(storedOutcomes) && !r.mayHaveExpired {
		return nil
	}
	entries := loadBlock(tx, block)
	if len(entries) == 0 {
		if r.block = block.above(tx); storedWords == nil && storedOutcomes == nil {
			return nil
		}
		return func(tx *core.Tx) error {
			wordBlocks.In(tx).Delete(block)
			outcomeBlocks.In(tx).Delete(block)
			return nil
		}
	}
	// Runs are numbered in the order of their creation, so nothing has expired past the first that is recent.
	isRecent := func(entry Entry) bool { return entry.Run.Created.After(r.expiredBefore) }
	r.mayHaveExpired = r.mayHaveExpired && !slices.ContainsFunc(entries, isRecent)
	words, outcomes := newWordBlock(block, entries), newOutcomeBlock(block, entries)
	if isEncodingOf(storedWords, words) && isEncodingOf(storedOutcomes, outcomes) {
		return nil
	}
	return func(tx *core.Tx) error {
		wordBlocks.In(tx).Put(words)
		outcomeBlocks.In(tx).Put(outcomes)
		return nil
	}
}

// above gives the next higher block that has a run, notes or a record, or zero.
func (b blockID) above(tx *core.Tx) blockID {
	var next []blockID
	if run, found := core.First(tx.Runs().After(b.run(blockSize - 1))); found {
		next = append(next, blockOf(run.ID))
	}
	if notes, found := core.First(tx.Notes().After(b.run(blockSize - 1))); found {
		next = append(next, blockOf(notes.Run))
	}
	if record, found := core.First(wordBlocks.In(tx).After(b)); found {
		next = append(next, record.Block)
	}
	if len(next) == 0 {
		return 0
	}
	return slices.Min(next)
}

func isEncodingOf[Record any](encoded []byte, record Record) bool {
	wanted, err := json.Marshal(record)
	return err == nil && bytes.Equal(encoded, wanted)
}
