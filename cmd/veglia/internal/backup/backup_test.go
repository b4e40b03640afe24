package backup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var evening = time.Date(2027, 3, 1, 20, 0, 0, 0, time.UTC)

func newFolder(t *testing.T) *config.Config {
	return &config.Config{DataDir: filepath.Join(t.TempDir(), "data")}
}

// use opens the store, changes it, and leaves the carryover as a daemon would.
func use(t *testing.T, cfg *config.Config, change func(*core.Tx)) {
	t.Helper()
	store, err := OpenStore(cfg)
	require.NoError(t, err)
	storagetest.Write(t, store, change)
	last, err := ReadCarryover(cfg)
	if err != nil {
		last = &Carryover{}
	}
	require.NoError(t, storagetest.Read(t, store, last.Updated).Write(cfg))
	require.NoError(t, store.Close())
}

func takeDaily(t *testing.T, cfg *config.Config, at time.Time) (path string) {
	t.Helper()
	store, err := OpenStore(cfg)
	require.NoError(t, err)
	require.NoError(t, WriteDaily(t.Context(), store, cfg, at))
	require.NoError(t, store.Close())
	return filepath.Join(dailyDir(cfg), at.Format(dailyName))
}

func addRun(t *testing.T, cfg *config.Config) (id core.RunID) {
	t.Helper()
	use(t, cfg, func(tx *core.Tx) { id = tx.AddRun(core.Run{Job: "lint"}).ID })
	return id
}

func inEnglish(phrases ...core.Phrase) (text string) {
	for _, phrase := range phrases {
		text += locales.For(core.Preferences{Zone: time.UTC}).Say(phrase) + "\n"
	}
	return text
}

func TestRestoreWorksOnAnythingAndKeepsIt(t *testing.T) {
	write := func(name, text string) func(string) error {
		return func(dir string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	}
	for name, harm := range map[string]func(dir string) error{
		"a cut table":    write("000001.sst", "cut"),
		"a cut manifest": write("MANIFEST", "Bdgr"),
		"a later format": write("FORMAT", "99\n"),
		"a bad format":   write("FORMAT", "?"),
		"a stray log":    write("copy of 00001.mem", "?"),
		"no folder":      os.RemoveAll,
		"a file for a folder": func(dir string) error {
			require.NoError(t, os.RemoveAll(dir))
			return os.WriteFile(dir, nil, 0o600)
		},
		"a link to nowhere": func(dir string) error {
			require.NoError(t, os.RemoveAll(dir))
			return os.Symlink(dir+"-unmounted", dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := newFolder(t)
			addRun(t, cfg)
			daily := takeDaily(t, cfg, evening)
			require.NoError(t, harm(cfg.StoreDir()))
			before, _ := os.ReadDir(cfg.StoreDir())
			existed := paths.HasEntry(cfg.StoreDir())

			_, err := OpenStore(cfg)
			require.Error(t, err)
			assert.Contains(t, inEnglish(config.PhraseOf(err)), "veglia restore "+daily)

			restored, err := Restore(cfg, daily, evening.Add(time.Hour))
			require.NoError(t, err)
			if existed {
				kept, _ := os.ReadDir(filepath.Join(restored.Kept, "store"))
				assert.Len(t, kept, len(before))
				assert.True(t, paths.HasEntry(filepath.Join(restored.Kept, "store")))
			}
			use(t, cfg, func(tx *core.Tx) { assert.Len(t, slices.Collect(tx.Runs().All()), 1) })
		})
	}
}

func TestRestoreNeverRunsBesideADaemon(t *testing.T) {
	cfg := newFolder(t)
	addRun(t, cfg)
	daily := takeDaily(t, cfg, evening)
	require.NoError(t, os.WriteFile(filepath.Join(cfg.StoreDir(), "FORMAT"), []byte("?"), 0o600))
	for _, locked := range []string{cfg.DataDir, cfg.StoreDir()} {
		lock, err := storage.Lock(locked)
		require.NoError(t, err)
		_, err = Restore(cfg, daily, evening)
		assert.ErrorIs(t, err, ErrDaemonRunning, locked)
		require.NoError(t, lock.Close())
	}
}

func TestARestoreLiftsNoRestrictionAndRepeatsNothing(t *testing.T) {
	cfg, now := newFolder(t), evening.Add(5*time.Hour)
	owner := func(user string) core.Owner { return core.Owner{Service: "telegram", User: user, Paired: evening} }
	use(t, cfg, func(tx *core.Tx) {
		tx.AddGrant(core.Grant{Job: "revoked", At: evening})
		tx.AddGrant(core.Grant{Job: "kept", At: evening})
		tx.PairedOwners().Put(owner("removed"))
		tx.Changes().Put(core.Change{ID: 1, Status: core.ChangeWaiting})
		tx.JobStates().Put(core.JobState{Job: "lint", Schedule: "daily 21:00", Claimed: evening})
		tx.AddInput(core.Input{ID: "chat:1", Command: "run"}, evening)
		tx.Pairing().Put(core.Pairing{Code: "1234", Expires: now.Add(time.Hour), Tries: 3})
	})
	daily := takeDaily(t, cfg, evening)
	use(t, cfg, func(tx *core.Tx) {
		tx.Grants().Delete(1)
		tx.AddGrant(core.Grant{Job: "banned", Forbids: true, At: now})
		tx.PairedOwners().Delete(owner("removed").ID())
		tx.PairedOwners().Put(owner("added"))
		tx.Pause().Put(core.Pause{All: true, Jobs: []string{"deploy"}})
		tx.Charge(core.LedgerEntry{At: now, Cost: core.Cost{Dollars: 9}})
	})

	for _, time := range []string{"first", "second"} {
		require.NoError(t, os.RemoveAll(cfg.StoreDir()))
		restored, err := Restore(cfg, daily, now)
		require.NoError(t, err)
		assert.Regexp(t, `(?s)20:00.*01:00.*2 grants or owners.*stays paused.*refs/veglia`,
			inEnglish(restored.Consequences...), time)
		use(t, cfg, func(tx *core.Tx) {
			assert.Equal(t, core.Pause{All: true, Jobs: []string{"deploy"}}, tx.Pause().Get())
			grants := slices.Collect(tx.Grants().All())
			require.Len(t, grants, 2)
			assert.Equal(t, "kept", grants[0].Job)
			assert.True(t, grants[1].Forbids)
			assert.Equal(t, []core.Owner{owner("added")}, slices.Collect(tx.PairedOwners().All()))
			assert.Equal(t, now, tx.JobState("lint").Claimed)
			assert.Zero(t, tx.Inbox().Count(core.UnfinishedInputs))
			assert.False(t, tx.Pairing().Get().IsOpen(now))
			spent, _ := tx.DaySpending().Get(core.DayOf(now))
			assert.EqualValues(t, 9, spent.Cost.Dollars)
		})
	}
}

func TestNoNumberIsGivenTwice(t *testing.T) {
	cfg := newFolder(t)
	addRun(t, cfg)
	daily := takeDaily(t, cfg, evening)
	var task core.TaskID
	use(t, cfg, func(tx *core.Tx) {
		for range 5000 {
			core.NextNumber[core.RunID](tx, "run")
		}
		task = tx.AddTask(core.Task{}).ID
	})
	highest := addRun(t, cfg)

	for _, restore := range []func() (Restored, error){
		func() (Restored, error) { return Restore(cfg, daily, evening) },
		func() (Restored, error) { return Restore(cfg, daily, evening) },
		func() (Restored, error) { return StartEmpty(cfg, evening) },
	} {
		_, err := restore()
		require.NoError(t, err)
		next := addRun(t, cfg)
		assert.Greater(t, next, highest)
		highest = next
		use(t, cfg, func(tx *core.Tx) { assert.Greater(t, tx.AddTask(core.Task{}).ID, task) })
	}

	elsewhere := newFolder(t)
	restored, err := Restore(elsewhere, daily, evening.Add(24*time.Hour))
	require.NoError(t, err)
	assert.Contains(t, inEnglish(restored.Consequences...), "does not show what you paused")
	assert.Equal(t, core.RunID(16001), addRun(t, elsewhere))
}

// veglia init numbers records before any daemon has seen the store.
func TestANewStoreHasATagOfItsOwnBeforeItsFirstNumber(t *testing.T) {
	tagOf := func(cfg *config.Config) (tag string) {
		addRun(t, cfg)
		use(t, cfg, func(tx *core.Tx) { tag = tx.Generation().Get().Tag })
		return tag
	}
	cfg := newFolder(t)
	tag := tagOf(cfg)
	assert.NotEmpty(t, tag)
	assert.Equal(t, tag, tagOf(cfg))
	assert.NotEqual(t, tag, tagOf(newFolder(t)))
}

func TestADailyBackupKeepsOnlyTheLogsOfItsOwnRuns(t *testing.T) {
	cfg, other := newFolder(t), newFolder(t)
	for _, folder := range []*config.Config{cfg, other} {
		run := addRun(t, folder)
		require.NoError(t, os.Mkdir(folder.LogDir(), 0o700))
		require.NoError(t, os.WriteFile(folder.LogFile(run), nil, 0o600))
	}
	daily := takeDaily(t, cfg, evening)
	for _, folder := range []*config.Config{cfg, other} {
		_, err := Restore(folder, daily, evening)
		require.NoError(t, err)
	}
	assert.FileExists(t, cfg.LogFile(1))
	assert.NoFileExists(t, other.LogFile(1))
}

func TestDailyBackupsAreFewPrivateAndNeverOfADamagedStore(t *testing.T) {
	cfg := newFolder(t)
	addRun(t, cfg)
	var paths []string
	for day := range 7 {
		now := evening.AddDate(0, 0, day)
		require.True(t, IsDailyDue(cfg, now))
		paths = append(paths, takeDaily(t, cfg, now))
		require.False(t, IsDailyDue(cfg, now.Add(23*time.Hour)))
		require.NoError(t, os.WriteFile(filepath.Join(dailyDir(cfg), draftPrefix+"1"), nil, 0o600))
	}
	assert.True(t, IsDailyDue(cfg, evening.AddDate(-1, 0, 0)), "after a clock that was wrong")

	store, err := OpenStore(cfg)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(cfg.StoreDir(), "MANIFEST"), nil, 0o600))
	require.ErrorIs(t, WriteDaily(t.Context(), store, cfg, evening.AddDate(0, 0, 7)), storage.ErrDamaged)
	require.Error(t, store.Close())

	left, err := filepath.Glob(filepath.Join(dailyDir(cfg), "*"))
	require.NoError(t, err)
	assert.Equal(t, paths[2:], left)
	info, err := os.Stat(paths[6])
	require.NoError(t, err)
	assert.Zero(t, info.Mode().Perm()&0o077)

	require.NoError(t, os.Truncate(paths[6], 100))
	assert.Contains(t, inEnglish(Explain(cfg, storage.Missing("store"))), paths[5], "the newest that is whole")
	zipped, err := os.ReadFile(paths[5])
	require.NoError(t, err)
	// This byte is past the entry's header, among the records.
	zipped[100] ^= 1
	require.NoError(t, os.WriteFile(paths[5], zipped, 0o600))
	assert.Contains(t, inEnglish(Explain(cfg, storage.Missing("store"))), paths[4])
}

func TestABackupWithABitFlippedIsRestoredWholeOrRefused(t *testing.T) {
	cfg := newFolder(t)
	addRun(t, cfg)
	daily := takeDaily(t, cfg, evening)
	whole, err := os.ReadFile(daily)
	require.NoError(t, err)
	for at := 0; at < len(whole); at += 13 {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << (at % 8)
		require.NoError(t, os.WriteFile(daily, flipped, 0o600))
		if _, err := Restore(cfg, daily, evening); err != nil {
			assert.ErrorIs(t, err, core.Say("backup.not_a_backup"), "byte %d", at)
		}
		use(t, cfg, func(tx *core.Tx) { assert.Len(t, slices.Collect(tx.Runs().All()), 1, "byte %d", at) })
	}
}

func TestRestoreRemovesWhatAKilledOneLeft(t *testing.T) {
	cfg := newFolder(t)
	draft := filepath.Join(cfg.DataDir, "restoring-123")
	require.NoError(t, os.MkdirAll(filepath.Join(draft, "store"), 0o700))
	_, err := StartEmpty(cfg, evening)
	require.NoError(t, err)
	assert.NoDirExists(t, draft)
}

func TestADamagedCarryoverIsNeverBelieved(t *testing.T) {
	cfg := newFolder(t)
	use(t, cfg, func(tx *core.Tx) { tx.AddGrant(core.Grant{At: evening}) })
	whole, err := ReadCarryover(cfg)
	require.NoError(t, err)
	text, err := os.ReadFile(carryoverPath(cfg))
	require.NoError(t, err)
	for at := range text {
		flipped := slices.Clone(text)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, text[:at], make([]byte, len(text))} {
			require.NoError(t, os.WriteFile(carryoverPath(cfg), damaged, 0o600))
			if read, err := ReadCarryover(cfg); err == nil {
				assert.Equal(t, whole, read)
			}
		}
	}
}
