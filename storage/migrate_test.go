package storage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// oldRuns is more than one transaction could move, and the ids include the bytes of capital letters.
const oldRuns = 9000

// spelledKeys is an export with the keys of format 1, of a job that was spelled Fixer and then fixer. Its header
// names the given format. The first runs, as many as moved, already have the keys of format 2.
func spelledKeys(t *testing.T, format, moved int) *bytes.Buffer {
	t.Helper()
	export := bytes.NewBufferString(fmt.Sprintf(`{"format":%d}`, format))
	add := func(key, value string) {
		require.NoError(t, json.NewEncoder(export).Encode(struct {
			Key   []byte          `json:"key"`
			Value json.RawMessage `json:"value,omitempty"`
		}{[]byte(key), []byte(value)}))
	}
	record := func(table string, id int, fields string, indexes ...string) {
		key := core.NumberKey(uint64(id))
		add(table+"/"+key, fmt.Sprintf(`{"id":%d,%s}`, id, fields))
		for _, index := range indexes {
			add(table+"#"+index+"\x00"+key, "")
		}
	}
	for i, name := range []string{"Fixer", "fixer"} {
		id, job := i+1, fmt.Sprintf(`"job":%q`, name)
		record("run", id, job+`,"status":"queued"`, "job/"+name, "unfinished/"+name)
		record("notes", id, job, name)
		record("grant", id, job, name)
		record("task", id, job, "job/"+name, "open/"+name, "open")
		record("letter", id, fmt.Sprintf(`"to":%q`, name), "to/"+name, "unread/"+name)
		add("mail-queue/"+name, fmt.Sprintf(`{"name":%q,"depth":1}`, name))
		add("job-spending/2027-03-01/"+name, `{"day":"2027-03-01",`+job+`,"runs":1,"cost":{"dollars":2}}`)
		add("job-spending#2027-03-01\x002027-03-01/"+name, "")
	}
	for id := 3; id <= oldRuns; id++ {
		index := "job/Fixer"
		if id <= moved {
			index = "job/fixer"
		}
		record("run", id, `"job":"Fixer"`, index)
	}
	add("job/Fixer", `{"job":"Fixer","failures":2,"session":"talk","settled":"2027-03-01T20:00:00Z"}`)
	add("job/fixer", `{"job":"fixer","schedule":"daily","claimed":"2027-03-02T00:00:00Z"}`)
	add("job/Città", `{"job":"Città","commit":"abc"}`)
	return export
}

func requireOneJob(t *testing.T, store *storage.Store) {
	t.Helper()
	storagetest.Write(t, store, func(tx *core.Tx) {
		assert.Len(t, slices.Collect(tx.Runs().In(core.RunsOfJob("FIXER"))), oldRuns)
		assert.Equal(t, []int{2, 2, 2, 2, 2, 2, 2}, []int{
			tx.Runs().Count(core.UnfinishedRunsOfJob("fixer")), tx.Notes().Count(core.NotesOfJob("fixer")),
			tx.Grants().Count(core.GrantsOfJob("fixer")),
			tx.Tasks().Count(core.TasksOfJob("fixer")), tx.Tasks().Count(core.OpenTasksOfJob("fixer")),
			tx.Mail().Count(core.MailFor("fixer")), tx.Mail().Count(core.UnreadMailFor("fixer")),
		})
		assert.Equal(t, []core.MailQueue{{Name: "fixer", Depth: 2}}, slices.Collect(tx.MailQueues().All()))
		assert.Equal(t,
			[]core.Spending{{Day: "2027-03-01", Job: "fixer", Runs: 2, Cost: core.Cost{Dollars: 4}}},
			slices.Collect(tx.SpendingOn("2027-03-01")))
		state := tx.JobState("fixer")
		assert.Equal(t, "2 talk daily 2", fmt.Sprintf("%d %s %s %d",
			state.Failures, state.Session, state.Schedule, state.Claimed.Day()))
		assert.Equal(t, "abc", tx.JobState("CITTÀ").Commit)
		assert.Len(t, slices.Collect(tx.JobStates().All()), 2)
	})
}

func TestABackupOfFormat1HasTheSpellingsOfANameJoined(t *testing.T) {
	store := storagetest.Open(t)
	require.NoError(t, store.Import(spelledKeys(t, 1, 0), "saved.zip"))
	requireOneJob(t, store)
}

func TestAStoreOfFormat1IsMigratedAlsoAfterACrashOnTheWay(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	marker := filepath.Join(dir, "FORMAT")
	store := open(t, dir)
	require.NoError(t, store.Import(spelledKeys(t, storage.Format, 500), "saved.zip"))
	// The second round is a crash after the last key has moved, and before the marker was written.
	for range 2 {
		require.NoError(t, store.Close())
		require.NoError(t, os.WriteFile(marker, []byte("1\n"), 0o600))
		store = open(t, dir)
		requireOneJob(t, store)
		text, err := os.ReadFile(marker)
		require.NoError(t, err)
		assert.Equal(t, "4", strings.TrimSpace(string(text)))
	}
}

func TestAStoreIsCopiedOnceBeforeItIsMigrated(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	storagetest.Unpack(t, "../cmd/veglia/testdata/store-1-capitals.zip", dir)
	if usage, err := disk.Usage(dir); err != nil || usage.Free < 2<<30 {
		t.Skip("no copy is made on a disk that is nearly full")
	}
	original := saveFolder(t, dir)
	// Badger makes these two anew.
	delete(original, "KEYREGISTRY")
	delete(original, "DISCARD")
	// A crash during the copy leaves a draft, and the second round is a crash during the migration.
	savedFolder{"FORMAT": {}}.writeTo(t, dir+"-format-1.draft")
	for range 2 {
		require.NoError(t, open(t, dir).Close())
		assert.True(t, original.equal(saveFolder(t, dir+"-format-1")))
		assert.NoDirExists(t, dir+"-format-1.draft")
		require.NoError(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("1\n"), 0o600))
	}
}
