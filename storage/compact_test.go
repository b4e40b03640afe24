package storage_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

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
