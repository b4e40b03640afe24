package runindex

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// The tests of core/api compare the answers with and without the index. These are about what it stores.

var created = time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC)

// withRuns stores a run for each summary, and one that fills their block, and indexes them.
func withRuns(t *testing.T, summaries ...string) core.Store {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		for _, summary := range summaries {
			tx.AddRun(core.Run{Job: "a", Status: core.RunDone, Summary: summary, Created: created})
		}
		tx.Runs().Put(core.Run{ID: blockSize - 1, Status: core.RunDone, Created: created})
	})
	require.NoError(t, Refresh(store, time.Time{}))
	return store
}

func candidates(t *testing.T, store core.Store, text string) []core.RunID {
	found, err := core.Read(store, func(tx *core.Tx) (ids []core.RunID) {
		for entry := range Candidates(tx, Words(text), "", 0) {
			ids = append(ids, entry.ID)
		}
		return ids
	})
	require.NoError(t, err)
	return found
}

func storedWords(t *testing.T, store core.Store) string {
	encoded, err := core.Read(store, func(tx *core.Tx) []byte { return wordBlocks.In(tx).Encoded(1) })
	require.NoError(t, err)
	return string(encoded)
}

func TestOnlyTheRunsWithEveryWordAreRead(t *testing.T) {
	many := slices.Repeat([]string{"red"}, 40)
	store := withRuns(t, append([]string{"red apple", "green pear", "Red pears"}, many...)...)
	assert.Equal(t, []core.RunID{3}, candidates(t, store, "RED pear"))
	assert.Len(t, candidates(t, store, "red"), 42)
	assert.Empty(t, candidates(t, store, "green apple"))
}

func TestWordsExpireWithTheirRun(t *testing.T) {
	store := withRuns(t, "private", "kept")
	storagetest.Write(t, store, func(tx *core.Tx) { tx.Runs().Delete(1) })
	require.Contains(t, storedWords(t, store), "private")
	require.NoError(t, Refresh(store, created.Add(time.Hour)))
	assert.NotContains(t, storedWords(t, store), "private")
	assert.Equal(t, []core.RunID{2}, candidates(t, store, "kept"))
}

func TestARunWithTooManyWordsForItsBlockIsStillFound(t *testing.T) {
	var summaries []string
	for i := range 3 {
		summaries = append(summaries, fmt.Sprint("mark", i, " ", strings.Repeat(fmt.Sprint(i), maxWordBytes*2/5)))
	}
	store := withRuns(t, summaries...)
	assert.Less(t, len(storedWords(t, store)), maxWordBytes)
	for i := range summaries {
		assert.Contains(t, candidates(t, store, fmt.Sprint("mark", i)), core.RunID(i+1))
	}
}

func TestUnusedNumbersAreNeitherIndexedNorRead(t *testing.T) {
	// A walk through every block below this number would not end.
	const far = core.RunID(1 << 50)
	store := withRuns(t, "before the restore")
	storagetest.Write(t, store, func(tx *core.Tx) {
		for _, id := range []core.RunID{far, far + blockSize} {
			tx.Runs().Put(core.Run{ID: id, Job: "a", Status: core.RunDone, Summary: "restore", Created: created})
		}
	})
	indexed := func() (blocks []blockID) {
		require.NoError(t, Refresh(store, created.Add(time.Hour)))
		for _, record := range storagetest.Read(t, store, func(tx *core.Tx) []wordBlock {
			return slices.Collect(wordBlocks.In(tx).All())
		}) {
			blocks = append(blocks, record.Block)
		}
		return blocks
	}
	assert.Equal(t, []blockID{1, blockOf(far)}, indexed())
	assert.Equal(t, []core.RunID{far + blockSize, far, 1}, candidates(t, store, "restore"))
	assert.Len(t, storagetest.Read(t, store, func(tx *core.Tx) []Outcome {
		return Outcomes(tx, []core.Day{core.DayOf(created)}, time.UTC, "")
	}), 3)

	storagetest.Write(t, store, func(tx *core.Tx) {
		for _, id := range []core.RunID{1, blockSize - 1, far} {
			tx.Runs().Delete(id)
		}
	})
	assert.Empty(t, indexed())
}

func TestWhatAWorkerSendsAfterItsRunWasGivenUpIsFound(t *testing.T) {
	store := withRuns(t)
	run := core.Run{ID: 1, Job: "a", Host: "attic", Status: core.RunInterrupted, Created: created}
	storagetest.Write(t, store, func(tx *core.Tx) { tx.Runs().Put(run) })
	require.NoError(t, Refresh(store, time.Time{}))
	run.Summary = "late"
	storagetest.Write(t, store, func(tx *core.Tx) { tx.Runs().Put(run) })
	assert.Equal(t, []core.RunID{1}, candidates(t, store, "late"))
}

func TestTheIndexKeepsItsStoredNames(t *testing.T) {
	const id, terms = "\x00\x00\x00\x00\x00\x00\x00\x01", `{"terms": "\na\n", "places": "AAE="}`
	keys := storagetest.StoredKeys(t, `{"block": 1, "direct": "Ag==", "words": `+terms+`, "jobs": `+terms+`}`,
		func(tx *core.Tx, block wordBlock) { wordBlocks.In(tx).Put(block) })
	assert.Equal(t, []string{"run-words/" + id}, keys)
	keys = storagetest.StoredKeys(t, `{"block": 1, "direct": "Ag==", "days": ["2020-03-01"], "places": "AQ==",
		"jobs": ["a"], "statuses": ["done"], "moments": [1583020800]}`,
		func(tx *core.Tx, block outcomeBlock) { outcomeBlocks.In(tx).Put(block) })
	assert.Equal(t, []string{"run-outcomes/" + id}, keys)
}
