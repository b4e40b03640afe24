package storage_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// residentFromFiles is in bytes.
func residentFromFiles(t *testing.T) int {
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(status), "RssFile:")
	var kibibytes int
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(t, err)
	return kibibytes << 10
}

func TestALongReadDoesNotKeepTheStoreInMemory(t *testing.T) {
	const runs, runSize = 96, 1 << 20
	dir := t.TempDir()
	var disk unix.Statfs_t
	require.NoError(t, unix.Statfs(dir, &disk))
	if disk.Type == unix.TMPFS_MAGIC {
		t.Skip("the temporary folder is itself in memory")
	}
	store := open(t, dir)
	for range runs {
		storagetest.Write(t, store, func(tx *core.Tx) { tx.AddRun(core.Run{Summary: strings.Repeat("x", runSize)}) })
	}
	require.NoError(t, store.Close())

	store = open(t, dir)
	before, peak, read := residentFromFiles(t), 0, 0
	require.NoError(t, store.View(func(tx *core.Tx) error {
		for run := range tx.Runs().All() {
			peak, read = max(peak, residentFromFiles(t)), read+len(run.Summary)
		}
		return nil
	}))
	assert.Equal(t, runs*runSize, read)
	assert.Less(t, peak-before, read/3)
}
