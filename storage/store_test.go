package storage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func allRuns(tx *core.Tx) []core.Run { return slices.Collect(tx.Runs().All()) }

func TestAFolderHasOneStoreAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := storage.Open(dir)
	require.NoError(t, err)
	defer first.Close()
	_, err = storage.Open(dir)
	assert.ErrorIs(t, err, storage.ErrInUse)
}

func TestTheEmptyFilesThatAKillLeavesDoNotKeepItShut(t *testing.T) {
	dir := t.TempDir()
	store, err := storage.Open(dir)
	require.NoError(t, err)
	storagetest.Write(t, store, func(tx *core.Tx) { tx.AddRun(core.Run{Job: "kept"}) })
	require.NoError(t, store.Close())
	for _, name := range []string{"00007.mem", "000007.vlog", "FORMAT"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}

	store, err = storage.Open(dir)
	require.NoError(t, err)
	defer store.Close()
	assert.Equal(t, "kept", storagetest.Read(t, store, allRuns)[0].Job)
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("2\n"), 0o600))
	_, err := storage.Open(dir)
	require.ErrorIs(t, err, core.Say("store.format"))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)

	assert.ErrorIs(t, storagetest.Open(t).Import(strings.NewReader(`{"format": 2}`), "backup"), core.Say("store.format"))
}

func TestAnExportBringsBackRecordsIndexesAndCounters(t *testing.T) {
	original, copied := storagetest.Open(t), storagetest.Open(t)
	storagetest.Write(t, original, func(tx *core.Tx) {
		for range 200 {
			tx.AddRun(core.Run{Job: "fixer", Status: core.RunQueued, Summary: "perché <b>"})
		}
		tx.AddRun(core.Run{Summary: strings.Repeat("large ", 1<<18)})
	})
	var export bytes.Buffer
	require.NoError(t, original.Export(&export))
	require.NoError(t, copied.Import(&export, "backup"))

	assert.Equal(t, storagetest.Read(t, original, allRuns), storagetest.Read(t, copied, allRuns))
	storagetest.Write(t, copied, func(tx *core.Tx) {
		assert.Equal(t, 200, tx.Runs().Count(core.QueuedRuns))
		assert.Equal(t, core.RunID(202), tx.AddRun(core.Run{}).ID)
	})
}

func TestChurnLeavesBoundedFiles(t *testing.T) {
	dir := t.TempDir()
	store, err := storage.Open(dir)
	require.NoError(t, err)
	small, large := strings.Repeat("x", 3<<10), strings.Repeat("x", 200<<10)
	// About 60 MB go through the tables, and 100 MB through the value log.
	for range 500 {
		storagetest.Write(t, store, func(tx *core.Tx) {
			for id := range core.RunID(40) {
				tx.Notes().Put(core.Notes{Run: id, NoteParts: core.NoteParts{Details: small}})
			}
			tx.Runs().Put(core.Run{ID: 1, Summary: large})
		})
		require.NoError(t, store.Compact())
	}
	assert.Equal(t, large, storagetest.Read(t, store, allRuns)[0].Summary)
	require.NoError(t, store.Close())

	var size int64
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		size += info.Size()
	}
	assert.Less(t, size, int64(64<<20))
}
