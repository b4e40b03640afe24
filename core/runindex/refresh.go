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
	mayHaveExpired := true
	for block := blockID(1); block < blockOf(newest+1) && err == nil; block++ {
		var words wordBlock
		var outcomes outcomeBlock
		hasChanged := false
		err = store.View(func(tx *core.Tx) error {
			storedWords, storedOutcomes := wordBlocks.In(tx).Encoded(block), outcomeBlocks.In(tx).Encoded(block)
			isEmpty := isEncodingOf(storedWords, wordBlock{Block: block})
			if mayBeSkipped(storedWords) && mayBeSkipped(storedOutcomes) && (isEmpty || !mayHaveExpired) {
				return nil
			}
			entries := loadBlock(tx, block)
			// Runs are numbered in the order of their creation, so nothing has expired past the first that is recent.
			mayHaveExpired = mayHaveExpired &&
				!slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Run.Created.After(expiredBefore) })
			words, outcomes = newWordBlock(block, entries), newOutcomeBlock(block, entries)
			hasChanged = !isEncodingOf(storedWords, words) || !isEncodingOf(storedOutcomes, outcomes)
			return nil
		})
		if err == nil && hasChanged {
			err = store.Update(func(tx *core.Tx) error {
				wordBlocks.In(tx).Put(words)
				outcomeBlocks.In(tx).Put(outcomes)
				return nil
			})
		}
	}
	return err
}

func isEncodingOf[Record any](encoded []byte, record Record) bool {
	wanted, err := json.Marshal(record)
	return err == nil && bytes.Equal(encoded, wanted)
}
