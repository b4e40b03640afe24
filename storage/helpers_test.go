package storage_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// open opens the store in dir, and closes it when the test ends if the test has not.
func open(t *testing.T, dir string) *storage.Store {
	t.Helper()
	store, err := storage.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// closedStore returns the folder of a store that has one run, of the job "kept".
func closedStore(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	store := open(t, dir)
	addRun(t, store, "kept")
	require.NoError(t, store.Close())
	return dir
}

func addRun(t *testing.T, store *storage.Store, job string) {
	t.Helper()
	storagetest.Write(t, store, func(tx *core.Tx) { tx.AddRun(core.Run{Job: job}) })
}

func allRuns(tx *core.Tx) []core.Run { return slices.Collect(tx.Runs().All()) }

// jobsOfRuns lists the job of each stored run, oldest first.
func jobsOfRuns(t *testing.T, store *storage.Store) (jobs []string) {
	t.Helper()
	for _, run := range storagetest.Read(t, store, allRuns) {
		jobs = append(jobs, run.Job)
	}
	return jobs
}

// filesIn returns the content of each regular file in a folder, by name.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			require.NoError(t, err)
			files[entry.Name()] = string(content)
		}
	}
	return files
}

// inEnglish is an error as the owner reads it.
func inEnglish(t *testing.T, err error) string {
	t.Helper()
	require.Error(t, err)
	return locales.For(core.Preferences{}).Error(err)
}
