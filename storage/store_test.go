package storage_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// failUpdate tries a transaction that adds a run and then calls fail, and returns its error. It checks
// that the transaction left no trace, and that the store still works and reopens.
func failUpdate(t *testing.T, fail func(*core.Tx) error) (err error) {
	t.Helper()
	dir := t.TempDir()
	store := open(t, dir)
	addRun(t, store, "before")

	func() {
		defer func() {
			if value := recover(); value != nil {
				err = panicked{value}
			}
		}()
		err = store.Update(func(tx *core.Tx) error {
			tx.AddRun(core.Run{Job: "lost", Status: core.RunQueued})
			tx.OnCommit(func() { t.Error("the effect of a failed transaction ran") })
			return fail(tx)
		})
	}()

	storagetest.Write(t, store, func(tx *core.Tx) {
		assert.Zero(t, tx.Runs().Count(core.QueuedRuns), "the index is rolled back")
		assert.Equal(t, core.RunID(2), tx.AddRun(core.Run{Job: "after"}).ID, "the counter is rolled back")
	})
	require.NoError(t, store.Close())
	assert.Equal(t, []string{"before", "after"}, jobsOfRuns(t, open(t, dir)))
	return err
}

// panicked is the error that failUpdate returns for a panic that came out of Update.
type panicked struct{ value any }

func (panicked) Error() string { return "panicked" }

func TestAChangeThatFailsIsRolledBack(t *testing.T) {
	refusal := errors.New("not tonight")
	assert.Equal(t, refusal, failUpdate(t, func(*core.Tx) error { return refusal }))
}

func TestAChangeThatPanicsIsRolledBackAndFreesTheWriter(t *testing.T) {
	assert.Equal(t, panicked{"a bug"}, failUpdate(t, func(*core.Tx) error { panic("a bug") }))
}

func TestATransactionThatIsTooBigIsRefusedWhole(t *testing.T) {
	err := failUpdate(t, func(tx *core.Tx) error {
		for range 300 {
			tx.AddRun(core.Run{Summary: strings.Repeat("x", 3<<10)})
		}
		return nil
	})
	assert.ErrorIs(t, err, badger.ErrTxnTooBig)
	assert.ErrorContains(t, err, "too big")
}

func TestARecordThatIsTooBigIsRefusedWithoutBeingQuoted(t *testing.T) {
	err := failUpdate(t, func(tx *core.Tx) error {
		core.CellIn[string](tx, "huge").Put(strings.Repeat("private ", 3<<20))
		return nil
	})
	assert.EqualError(t, err, `the record "cell/huge" has 25165826 bytes, and the store takes at most 16777216`)
}

func TestAViewCannotWrite(t *testing.T) {
	store := storagetest.Open(t)
	err := store.View(func(tx *core.Tx) error {
		tx.AddRun(core.Run{Job: "lost"})
		return nil
	})
	assert.ErrorIs(t, err, badger.ErrReadOnlyTxn)
	assert.Empty(t, jobsOfRuns(t, store))
}

func TestADamagedRecordIsNamedAndNeverTakenForAMissingOne(t *testing.T) {
	store := storagetest.Open(t)
	addRun(t, store, "kept")
	storagetest.Write(t, store, func(tx *core.Tx) { core.CellIn[string](tx, "total").Put("not a number") })

	// This is what a caller does that finds no record: it concludes something, or starts afresh.
	conclude := func(tx *core.Tx) error {
		core.CellIn[int](tx, "total").Get()
		return errors.New("there is no total")
	}
	increment := func(tx *core.Tx) error {
		tx.AddRun(core.Run{Job: "lost"})
		total := core.CellIn[int](tx, "total")
		total.Put(total.Get() + 1)
		return nil
	}
	for _, err := range []error{store.View(conclude), store.Update(conclude), store.Update(increment)} {
		assert.ErrorContains(t, err, `stored record "cell/total" is damaged`)
	}

	assert.Equal(t, []string{"kept"}, jobsOfRuns(t, store))
	assert.Equal(t, "not a number", storagetest.Read(t, store, func(tx *core.Tx) string {
		return core.CellIn[string](tx, "total").Get()
	}))
}

func TestAClosedStoreRefusesEveryUseAndLeavesItsFolderAlone(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	addRun(t, store, "kept")
	require.NoError(t, store.Close())
	before := filesIn(t, dir)

	unreached := func(*core.Tx) error {
		t.Error("a transaction began on a closed store")
		return nil
	}
	_, spaceErr := store.Space()
	for method, err := range map[string]error{
		"Update":  store.Update(unreached),
		"View":    store.View(unreached),
		"Export":  store.Export(io.Discard),
		"Import":  store.Import(strings.NewReader(`{"format": 1} {"key": "YQ==", "value": 1}`), "saved.zip"),
		"Compact": store.Compact(),
		"Space":   spaceErr,
	} {
		assert.ErrorIs(t, err, storage.ErrClosed, method)
		assert.EqualError(t, err, "the store is closed", method)
	}
	assert.NoError(t, store.Close(), "closing again does nothing")

	assert.Equal(t, before, filesIn(t, dir))
	assert.Equal(t, []string{"kept"}, jobsOfRuns(t, open(t, dir)))
}
