package storage

import (
	"encoding/json"
	"errors"

	"github.com/veglia-bot/veglia/core"
)

// indexFailedRuns puts the runs of an earlier format in the indexes of failed runs, which format 4 adds.
func (s *Store) indexFailedRuns() error { return s.inBatches(indexFailedBatch) }

// indexFailedBatch indexes the next runs after past. It returns the last that it looked at, and whether there may be
// more.
func indexFailedBatch(data core.KeyValues, past string) (last string, more bool, err error) {
	const prefix = "run/"
	added := 0
	scanErr := data.Scan(core.KeyRange{Prefix: prefix, Past: past}, func(key string, value []byte) bool {
		last = key[len(prefix):]
		var run core.Run
		// Whoever reads a damaged record tells the owner.
		if json.Unmarshal(value, &run) == nil {
			for _, index := range run.FailureIndexes() {
				err = errors.Join(err, data.Set("run#"+string(index)+"\x00"+last, nil))
				added++
			}
		}
		return err == nil && added < migrationBatch
	})
	return last, added >= migrationBatch, errors.Join(scanErr, err)
}
