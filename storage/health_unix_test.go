//go:build unix

package storage_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestDamageToAnOpenStoreIsToldAndEndsAllWriting(t *testing.T) {
	cut := func(path string) error { return os.Truncate(path, 10) }
	overwrite := func(path string) error {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		require.NoError(t, err)
		defer file.Close()
		_, err = file.Write(make([]byte, 200))
		return err
	}
	type harm struct {
		file string
		do   func(path string) error
	}
	harms := map[string]harm{"the folder deleted": {".", os.RemoveAll}}
	for _, file := range []string{"MANIFEST", "000001.sst", "00001.mem", "000001.vlog", "000002.vlog"} {
		harms[file+" cut"], harms[file+" deleted"] = harm{file, cut}, harm{file, os.Remove}
	}
	for _, file := range []string{"MANIFEST", "000001.sst", "000001.vlog"} {
		harms[file+" overwritten"] = harm{file, overwrite}
	}
	large := func(tx *core.Tx) { tx.AddRun(core.Run{Summary: strings.Repeat("x", 20_000)}) }
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "store")
			first := open(t, dir)
			storagetest.Write(t, first, large)
			changeRuns(t, first, rand.New(rand.NewPCG(1, 1)), 30)
			storagetest.Write(t, first, large)
			require.NoError(t, first.Close())
			store, err := storage.Open(dir)
			require.NoError(t, err)
			var told error
			store.Observe(storage.Observer{Refusing: func(reason error) { told = reason }})
			storagetest.Write(t, store, large)
			require.NoError(t, store.Check())

			require.NoError(t, harm.do(filepath.Join(dir, harm.file)))
			// A read may still work, from memory. It must not crash.
			if _, err := core.Read(store, allRuns); err != nil {
				assert.ErrorIs(t, err, storage.ErrDamaged)
			}
			assert.ErrorIs(t, store.Check(), storage.ErrDamaged)
			assert.ErrorIs(t, told, storage.ErrDamaged)
			assert.ErrorIs(t, store.Update(func(tx *core.Tx) error {
				large(tx)
				return nil
			}), storage.ErrDamaged)
			assert.ErrorIs(t, store.Export(io.Discard), storage.ErrDamaged)
			assert.ErrorIs(t, store.Close(), storage.ErrDamaged)
		})
	}
}

// Badger keeps a table's index in the mapped file, and ends the process when that is not what it expects.
func TestATableDamagedInUseNeverEndsTheProcess(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(*trialSeed, 2)), t.TempDir()
	store := open(t, dir)
	changeRuns(t, store, random, 3)
	require.NoError(t, store.Close())
	whole := saveFolder(t, dir)
	table := whole.only(t, ".sst")
	for range 10 * *trialRounds {
		for _, way := range []string{"cut", "zeroed", "partly zeroed", "one bit flipped"} {
			whole.writeTo(t, dir)
			store, err := storage.Open(dir)
			require.NoError(t, err)
			changed := whole.with(table, damages[way], random)[table]
			require.NoError(t, os.WriteFile(filepath.Join(dir, table), changed.data, 0o600))
			require.NoError(t, os.Truncate(filepath.Join(dir, table), changed.size))
			// The system's clock may not have ticked since the table was written.
			require.NoError(t, os.Chtimes(filepath.Join(dir, table), time.Now(), time.Now().Add(time.Hour)))

			// Each read may still work, or find nothing.
			_, _ = core.Read(store, allRuns)
			_, _ = core.Read(store, core.HighestNumber)
			_, _ = core.Read(store, func(tx *core.Tx) []core.Run { return slices.Collect(tx.Runs().Newest()) })
			if changed.equal(whole[table]) {
				assert.NoError(t, store.Close(), way)
			} else {
				assert.ErrorIs(t, store.Close(), storage.ErrDamaged, way)
			}
		}
	}
}

// Badger would crash on the first of these, and take the pause for missing after the second.
func TestAWriteFindsDamageThatNoCheckHasSeenYet(t *testing.T) {
	for _, name := range []string{"00001.mem", "000001.sst"} {
		dir := t.TempDir()
		first := open(t, dir)
		storagetest.Write(t, first, func(tx *core.Tx) { tx.Pause().Put(core.Pause{All: true}) })
		require.NoError(t, first.Close())
		store, err := storage.Open(dir)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(filepath.Join(dir, name), 0))

		assert.ErrorIs(t, store.Update(func(tx *core.Tx) error {
			tx.Reports().Put(core.Report{ID: 1})
			return nil
		}), storage.ErrDamaged, name)
		assert.Error(t, store.Close())
	}
}

func TestAFileThatIsOnlyTouchedIsNoDamage(t *testing.T) {
	dir := closedStore(t)
	store := open(t, dir)
	require.NoError(t, os.Chtimes(filepath.Join(dir, "000001.sst"), time.Now(), time.Now().Add(time.Hour)))
	addRun(t, store, "after")
	assert.NoError(t, store.Check())
}
