package storage_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
)

// obeyPermissions makes file modes apply to the calling test even when it runs as root, by dropping
// the capabilities of its thread. The thread stays locked, so it ends with the test.
func obeyPermissions(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	require.NoError(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestAnUnwritableFolderIsNamedAndLosesNothing(t *testing.T) {
	obeyPermissions(t)
	dir := closedStore(t)
	before := filesIn(t, dir)
	require.NoError(t, os.Chmod(dir, 0o500))
	t.Cleanup(func() { _ = os.Chmod(dir, 0o700) })

	_, err := storage.Open(dir)
	assert.ErrorContains(t, err, "opening the store in "+dir)
	assert.ErrorContains(t, err, "permission denied")
	assert.NotErrorIs(t, err, storage.ErrInUse)

	_, err = storage.Open(filepath.Join(dir, "new"))
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.ErrorContains(t, err, filepath.Join(dir, "new"))

	assert.Equal(t, before, filesIn(t, dir))
	require.NoError(t, os.Chmod(dir, 0o700))
	assert.Equal(t, []string{"kept"}, jobsOfRuns(t, open(t, dir)))
}

// Badger would accept the write into its open files, which nobody would find again.
func TestNothingIsStoredWhileTheFolderIsMissing(t *testing.T) {
	parent := t.TempDir()
	dir, moved := filepath.Join(parent, "store"), filepath.Join(parent, "moved")
	store := open(t, dir)
	addRun(t, store, "before")

	require.NoError(t, os.Rename(dir, moved))
	err := store.Update(func(tx *core.Tx) error {
		tx.AddRun(core.Run{Job: "refused"})
		return nil
	})
	require.NoError(t, os.Rename(moved, dir))
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Contains(t, inEnglish(t, err), dir+" is damaged: its folder is missing")

	addRun(t, store, "after")
	assert.Equal(t, []string{"before", "after"}, jobsOfRuns(t, store))
}
