package storage_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/storage"
)

func TestAFolderInUseIsRefusedUntilItsStoreIsClosed(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	addRun(t, first, "before")

	_, err := storage.Open(dir)
	require.ErrorIs(t, err, storage.ErrInUse)
	assert.EqualError(t, err, "the store is in use by another process")

	addRun(t, first, "after")
	require.NoError(t, first.Close())
	assert.Equal(t, []string{"before", "after"}, jobsOfRuns(t, open(t, dir)))
}

// Earlier releases leave the locking to Badger.
func TestAFolderThatBadgerHasLockedIsRefused(t *testing.T) {
	dir := t.TempDir()
	db, err := badger.Open(badger.DefaultOptions(dir).WithMemTableSize(8 << 20).WithLogger(nil))
	require.NoError(t, err)
	defer db.Close()
	_, err = storage.Open(dir)
	assert.ErrorIs(t, err, storage.ErrInUse)
}

func TestALockThatIsAboutToBeReleasedIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first, err := storage.Open(dir)
		require.NoError(t, err)
		addRun(t, first, "before")
		var closing sync.WaitGroup
		defer closing.Wait()
		closing.Go(func() {
			time.Sleep(300 * time.Millisecond)
			assert.NoError(t, first.Close())
		})
		assert.Equal(t, []string{"before"}, jobsOfRuns(t, open(t, dir)))
	})
}

func TestAMissingFolderIsMade(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data", "store")
	addRun(t, open(t, dir), "first")
	marker, err := os.ReadFile(filepath.Join(dir, "FORMAT"))
	require.NoError(t, err)
	assert.Equal(t, "4\n", string(marker))
}

func TestAFileInThePlaceOfTheFolderIsNamedAndKept(t *testing.T) {
	parent := t.TempDir()
	file := filepath.Join(parent, "store")
	require.NoError(t, os.WriteFile(file, []byte("mine"), 0o600))

	for _, dir := range []string{file, filepath.Join(file, "below")} {
		_, err := storage.Open(dir)
		assert.ErrorContains(t, err, "mkdir "+file)
	}
	assert.Equal(t, map[string]string{"store": "mine"}, filesIn(t, parent))
}

func TestTheEmptyFilesThatAKillLeavesDoNotKeepTheStoreFromOpening(t *testing.T) {
	for _, names := range [][]string{{"00007.mem"}, {"000007.vlog"}, {"00007.mem", "000007.vlog", "FORMAT"}} {
		dir := closedStore(t)
		for _, name := range names {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		assert.Equal(t, []string{"kept"}, jobsOfRuns(t, open(t, dir)), names)
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := closedStore(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("99\n"), 0o600))
	before := filesIn(t, dir)

	_, err := storage.Open(dir)
	assert.Equal(t,
		dir+" has store format 99, and this Veglia reads format 4. Nothing was changed. Use a newer Veglia.",
		inEnglish(t, err))
	assert.Equal(t, before, filesIn(t, dir))
}

func TestAFormatMarkerThatIsNotANumberIsRefusedUntouched(t *testing.T) {
	dir := closedStore(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("one\n"), 0o600))
	before := filesIn(t, dir)

	_, err := storage.Open(dir)
	assert.Contains(t, inEnglish(t, err), dir)
	assert.Equal(t, before, filesIn(t, dir))
}

func TestAFormatMarkerThatCannotBeReadIsNotTakenForANewStore(t *testing.T) {
	dir := closedStore(t)
	marker := filepath.Join(dir, "FORMAT")
	require.NoError(t, os.Remove(marker))
	require.NoError(t, os.Mkdir(marker, 0o700))
	before := filesIn(t, dir)

	_, err := storage.Open(dir)
	assert.ErrorContains(t, err, "read "+marker)
	assert.Equal(t, before, filesIn(t, dir))
}
