package storage_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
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

var (
	trialSeed   = flag.Uint64("seed", 1, "the seed of the trials")
	trialRounds = flag.Int("rounds", 1, "how often the damage trial damages each file in each way")
)

// savedFile is a file's content. Badger's logs are mostly a hole at the end, which only size stands for.
type savedFile struct {
	data []byte
	size int64
}

func (f savedFile) equal(other savedFile) bool {
	return f.size == other.size && bytes.Equal(f.data, other.data)
}

// savedFolder is the files of a folder, by name.
type savedFolder map[string]savedFile

// saveFolder gives, for a store that is open and at rest, what kill -9 would leave.
func saveFolder(t *testing.T, dir string) savedFolder {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	saved, chunk, zeros := savedFolder{}, make([]byte, 64<<10), make([]byte, 64<<10)
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		var content savedFile
		for {
			count, err := file.Read(chunk)
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			if !bytes.Equal(chunk[:count], zeros[:count]) {
				content.data = append(content.data, make([]byte, content.size-int64(len(content.data)))...)
				content.data = append(content.data, bytes.TrimRight(chunk[:count], "\x00")...)
			}
			content.size += int64(count)
		}
		require.NoError(t, file.Close())
		saved[entry.Name()] = content
	}
	return saved
}

func (f savedFolder) writeTo(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, os.RemoveAll(dir))
	require.NoError(t, os.Mkdir(dir, 0o700))
	for name, file := range f {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), file.data, 0o600))
		require.NoError(t, os.Truncate(filepath.Join(dir, name), file.size))
	}
}

// only is the name of the folder's one file with an extension.
func (f savedFolder) only(t *testing.T, extension string) string {
	t.Helper()
	names := slices.DeleteFunc(slices.Collect(maps.Keys(f)), func(name string) bool {
		return filepath.Ext(name) != extension
	})
	require.Len(t, names, 1)
	return names[0]
}

func (f savedFolder) equal(other savedFolder) bool { return maps.EqualFunc(f, other, savedFile.equal) }

func exported(t *testing.T, store *storage.Store) string {
	t.Helper()
	var export strings.Builder
	require.NoError(t, store.Export(&export))
	return export.String()
}

// changeRuns commits additions, replacements and deletions, of small records and of ones for the value log.
func changeRuns(t *testing.T, store *storage.Store, random *rand.Rand, commits int) {
	t.Helper()
	for range commits {
		storagetest.Write(t, store, func(tx *core.Tx) {
			summary := strings.Repeat(fmt.Sprint(random.IntN(10)), []int{20, 300, 300, 6000}[random.IntN(4)])
			run := tx.AddRun(core.Run{Job: "fixer", Status: core.RunQueued, Summary: summary})
			switch earlier := 1 + core.RunID(random.Uint64N(uint64(run.ID))); random.IntN(4) {
			case 0:
				tx.Runs().Delete(earlier)
			case 1:
				tx.Runs().Put(core.Run{ID: earlier, Job: "fixer", Status: core.RunDone, Summary: summary})
			}
		})
	}
}

// trialStores makes a store with merged tables, newer tables and several value logs, and gives it as it is left in
// each way, together with its records.
func trialStores(t *testing.T, random *rand.Rand) (stores map[string]savedFolder, records string) {
	dir := t.TempDir()
	for session := range 4 {
		store := open(t, dir)
		if session == 3 {
			require.NoError(t, store.Compact())
		}
		changeRuns(t, store, random, 12)
		require.NoError(t, store.Close())
	}
	store := open(t, dir)
	changeRuns(t, store, random, 12)
	stores, records = map[string]savedFolder{"killed": saveFolder(t, dir)}, exported(t, store)
	require.NoError(t, store.Close())
	stores["closed"] = saveFolder(t, dir)
	stores["closed by an earlier release"] = maps.Clone(stores["closed"])
	delete(stores["closed by an earlier release"], "COMMITS")
	// An earlier release leaves the first when it is killed. The second only takes up room.
	stores["killed"]["LOCK"], stores["killed"]["BALLAST"] = savedFile{[]byte("4242\n"), 5}, savedFile{nil, 4096}
	return stores, records
}

// A damage changes a file, given a place in its written part.
type damage func(file savedFile, at int, random *rand.Rand) savedFile

var damages = map[string]damage{
	"missing": nil,
	"emptied": func(savedFile, int, *rand.Rand) savedFile { return savedFile{} },
	"cut": func(file savedFile, at int, _ *rand.Rand) savedFile {
		return savedFile{file.data[:at], int64(at)}
	},
	"zeroed": func(file savedFile, _ int, _ *rand.Rand) savedFile { return savedFile{nil, file.size} },
	"partly zeroed": func(file savedFile, at int, random *rand.Rand) savedFile {
		clear(file.data[at:min(len(file.data), at+1+random.IntN(4096))])
		return file
	},
	"one bit flipped": func(file savedFile, at int, random *rand.Rand) savedFile {
		file.data[at] ^= 1 << random.IntN(8)
		return file
	},
}

func (f savedFolder) with(name string, change damage, random *rand.Rand) savedFolder {
	changed, file := maps.Clone(f), f[name]
	delete(changed, name)
	if change == nil {
		return changed
	}
	// The bytes just past the last that is not zero may be content too.
	written := min(file.size, int64(len(file.data))+8)
	file.data = append(slices.Clone(file.data), make([]byte, written-int64(len(file.data)))...)
	// Headers and footers are a small part of a file, and the most delicate.
	at := random.IntN(len(file.data))
	switch edge := random.IntN(min(len(file.data), 24)); random.IntN(4) {
	case 0:
		at = edge
	case 1:
		at = len(file.data) - 1 - edge
	}
	file = change(file, at, random)
	file.data = bytes.TrimRight(file.data, "\x00")
	changed[name] = file
	return changed
}

// isWholeOrRefused opens a damaged folder, and reports whether that worked.
func isWholeOrRefused(t *testing.T, dir string, folder savedFolder, records, what string) bool {
	t.Helper()
	folder.writeTo(t, dir)
	store, err := storage.Open(dir)
	if err != nil {
		// A flipped bit can turn the format's number into that of a later release.
		if !errors.Is(err, core.Say("store.format")) {
			assert.ErrorIs(t, err, storage.ErrDamaged, what)
		}
		assert.True(t, folder.equal(saveFolder(t, dir)), "%s: the files were changed", what)
		return false
	}
	assert.True(t, records == exported(t, store), "%s: records were lost in silence", what)
	addRun(t, store, "afterwards")
	require.NoError(t, store.Close(), what)
	return true
}

func TestDamageTrial(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(*trialSeed, 0)), filepath.Join(t.TempDir(), "store")
	outcomes := map[bool]int{}
	for range *trialRounds {
		stores, records := trialStores(t, random)
		for _, left := range slices.Sorted(maps.Keys(stores)) {
			folder := stores[left]
			require.True(t, isWholeOrRefused(t, dir, folder, records, left), "a sound store was refused")
			for _, name := range slices.Sorted(maps.Keys(folder)) {
				for _, way := range slices.Sorted(maps.Keys(damages)) {
					what := fmt.Sprintf("seed %d, %s, %s %s", *trialSeed, left, name, way)
					outcomes[isWholeOrRefused(t, dir, folder.with(name, damages[way], random), records, what)]++
				}
			}
		}
	}
	t.Logf("%d damaged stores opened whole, and %d were refused untouched", outcomes[true], outcomes[false])
	assert.Positive(t, outcomes[true])
	assert.Positive(t, outcomes[false])
}

// A manifest that is cut between two of its entries looks whole.
func TestAManifestCutAtAnyByteIsRefused(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(*trialSeed, 1)), filepath.Join(t.TempDir(), "store")
	stores, _ := trialStores(t, random)
	for left, folder := range stores {
		folder.writeTo(t, dir)
		for size := folder["MANIFEST"].size - 1; size >= 0; size-- {
			require.NoError(t, os.Truncate(filepath.Join(dir, "MANIFEST"), size))
			_, err := storage.Open(dir)
			require.ErrorIs(t, err, storage.ErrDamaged, "%s, cut at %d", left, size)
		}
	}
}

func TestTheLossOfTheLastCommitIsCounted(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	addRun(t, store, "first")
	before := saveFolder(t, dir)
	addRun(t, store, "second")
	after, log := saveFolder(t, dir), before.only(t, ".mem")
	after[log] = before[log]

	copied := filepath.Join(t.TempDir(), "store")
	after.writeTo(t, copied)
	_, err := storage.Open(copied)
	assert.Equal(t, "The store in "+copied+" is damaged: one change that was saved is missing from its files.",
		inEnglish(t, err))
}

// The mark is not synced, so after a power cut it can be any earlier one. The commit under way can be torn anywhere.
func TestAPowerCutRaisesNoAlarm(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	first := saveFolder(t, dir)
	addRun(t, store, "confirmed")
	confirmed, records := saveFolder(t, dir), exported(t, store)
	storagetest.Write(t, store, func(tx *core.Tx) { tx.AddRun(core.Run{Summary: strings.Repeat("x", 9000)}) })
	underWay, log := saveFolder(t, dir), confirmed.only(t, ".mem")

	copied := filepath.Join(t.TempDir(), "store")
	for i, end := 0, len(confirmed[log].data); end < len(underWay[log].data); i, end = i+1, end+23 {
		cut := maps.Clone(underWay)
		cut[log] = savedFile{bytes.TrimRight(underWay[log].data[:end], "\x00"), underWay[log].size}
		cut["COMMITS"] = []savedFolder{first, confirmed}[i%2]["COMMITS"]
		assert.True(t, isWholeOrRefused(t, copied, cut, records, "power cut"), "torn at %d", end)
	}
}

func TestAMergeThatDropsTheLastCommitsDeletionRaisesNoAlarm(t *testing.T) {
	dir := t.TempDir()
	for session := range core.RunID(3) {
		store := open(t, dir)
		addRun(t, store, "gone")
		storagetest.Write(t, store, func(tx *core.Tx) { tx.Runs().Delete(session + 1) })
		require.NoError(t, store.Close())
	}
	store := open(t, dir)
	require.NoError(t, store.Compact())
	require.NoError(t, store.Close())
	assert.Empty(t, jobsOfRuns(t, open(t, dir)))
}

func TestAFileThatHoldsNoRecordsIsRemadeAndNamed(t *testing.T) {
	dir := closedStore(t)
	for _, name := range []string{"COMMITS", "DISCARD", "KEYREGISTRY"} {
		require.NoError(t, os.Truncate(filepath.Join(dir, name), 7))
	}
	store := open(t, dir)
	assert.Equal(t, []string{"COMMITS", "DISCARD", "KEYREGISTRY"}, store.Remade())
	assert.Equal(t, []string{"kept"}, jobsOfRuns(t, store))
}
