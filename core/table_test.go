package core_test

import (
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func ids(runs iter.Seq[core.Run]) (found []core.RunID) {
	for run := range runs {
		found = append(found, run.ID)
	}
	return found
}

func TestIndexesFollowTheirRecords(t *testing.T) {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		for _, job := range []string{"a", "ab", "a", "a"} {
			tx.AddRun(core.Run{Job: job, Status: core.RunQueued})
		}
	})
	storagetest.Write(t, store, func(tx *core.Tx) {
		tx.Runs().Put(core.Run{ID: 3, Job: "a", Status: core.RunRunning})
		tx.Runs().Delete(4)

		assert.Equal(t, []core.RunID{1, 2}, ids(tx.Runs().In(core.QueuedRuns)))
		assert.Equal(t, []core.RunID{3, 1}, ids(tx.Runs().NewestIn(core.RunsOfJob("a"))))
		assert.Equal(t, 1, tx.Runs().Count(core.LiveRuns))
		assert.Equal(t, core.RunID(5), tx.AddRun(core.Run{}).ID, "a number is never given twice")
	})
}

func TestListingsAreInTheOrderOfNumbers(t *testing.T) {
	storagetest.Write(t, storagetest.Open(t), func(tx *core.Tx) {
		for range 257 {
			tx.AddRun(core.Run{Status: core.RunDone})
		}
		assert.Equal(t, []core.RunID{255, 256, 257}, ids(tx.Runs().After(254)))
		assert.Equal(t, []core.RunID{2, 1}, ids(tx.Runs().Before(3)))
		page := core.Page(tx.Runs().Newest(), 1, 2)
		assert.Equal(t, []core.RunID{256, 255}, []core.RunID{page[0].ID, page[1].ID})
	})
}

func TestNothingFollowsFromAFailedTransaction(t *testing.T) {
	store := storagetest.Open(t)
	// With no error from the change, it is the access that fails: no key can be that long.
	for job, failure := range map[string]error{"a": errors.New("no"), strings.Repeat("x", 1<<20): nil} {
		require.Error(t, store.Update(func(tx *core.Tx) error {
			tx.AddRun(core.Run{})
			tx.OnCommit(func() { t.Error("an effect ran") })
			tx.JobStates().Put(core.JobState{Job: job})
			return failure
		}))
		assert.Empty(t, storagetest.Read(t, store, func(tx *core.Tx) []core.RunID { return ids(tx.Runs().All()) }))
	}
}
