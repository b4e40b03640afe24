package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

var addStoreFixture = flag.Bool("add-store-fixture", false, "write the fixture of the present store format")

// fixtureJobs are the jobs of the night that each fixture holds. The names of the jobs and of the
// agent profile are in the fixtures' records, so they cannot change.
const fixtureJobs = `
agents: {puppet: {FAKE_AGENT}}
jobs:
  fixer: {schedule: "daily 20:00", agent: puppet, dir: app, prompt: Fix.}
  backup: {schedule: "daily 20:00", dir: app, run: ["false"]}`

func storeFixture(format int) string { return fmt.Sprintf("testdata/store-%d.zip", format) }

// A released fixture is never written again: it stands for what users have on their disks.
func TestAddTheStoreFixture(t *testing.T) {
	if !*addStoreFixture {
		t.Skip("only with -add-store-fixture")
	}
	require.NoFileExists(t, storeFixture(storage.Format))
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fixtureJobs)
	night.StartAt(nighttest.At("2027-03-01 19:00"))
	night.Veglia("settings", "--quiet", "23:00-06:00")
	night.SetClock(nighttest.At("2027-03-01 20:00"))
	agent := night.NextAgent("Fix.")
	answer := agent.Try(nighttest.Bash("make test"))
	chat.Owner().Tap(chat.WaitMessage("make test"), "Always")
	require.True(t, answer.Wait().Allowed)
	agent.Do(nighttest.Bash("make test"), func() {
		agent.MustShell("echo 22 > vat && git add vat && git commit -qm 'Round VAT per line' && echo x > .envrc")
	})
	answer = agent.Try(nighttest.Bash("npm install"))
	night.PassTime(night.WaitPending(1)[0].Deadline, "the refusal", answer.IsReady)
	commit := night.Git("-C", night.CopyOf("fixer"), "rev-parse", "HEAD")
	agent.Use(core.ToolCall{Notes: &core.NoteParts{
		InBrief: "Fixed the invoices.", ToDecide: []string{"Refund the cents?"}, ToCheck: []string{"Old invoices"},
		Fixed: []core.Fix{{Symptom: "A cent off", Cause: "rounding", Commit: commit}},
	}})
	agent.Use(core.ToolCall{FollowUp: &core.FollowUpCall{In: 72 * time.Hour, Prompt: "Look again."}})
	night.Veglia("tell", "fixer", "Mind the cents.", "--no-wait")
	agent.Hear()
	agent.Spend(1.25)
	agent.Done("Fixed the invoices.")
	night.WaitRuns("fixer", core.RunDone, core.RunQueued)
	night.SetClock(nighttest.At("2027-03-02 07:30"))
	chat.WaitMessage("Morning report")
	night.Veglia("pause", "backup")
	night.Veglia("jobs", "set", "fixer", "model", "small")
	ticket := nighttest.JSON[api.Task](night, "tasks", "add", "fixer", "Export the invoices")
	night.Veglia("tasks", "comment", fmt.Sprint(ticket.ID), "As CSV")
	night.Veglia("tasks", "hold", fmt.Sprint(ticket.ID))
	night.Veglia("mail", "send", "desk", "Still unread")
	chat.SetOutage(true)
	night.Veglia("mail", "send", "owner", "Still undelivered")
	require.Zero(t, night.Daemon().Stop())

	require.NoError(t, os.RemoveAll(night.Path("data/store/BALLAST")))
	require.NoError(t, os.RemoveAll(night.Path("data/store/SPARE")))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(t, archive.AddFS(os.DirFS(night.Path("data/store"))))
	require.NoError(t, archive.Close())
	require.NoError(t, os.MkdirAll("testdata", 0o755))
	require.NoError(t, os.WriteFile(storeFixture(storage.Format), packed.Bytes(), 0o644))
}

func TestAStoreOfEachFormatStillWorks(t *testing.T) {
	t.Parallel()
	for format := 1; format <= storage.Format; format++ {
		chat := telegramtest.New(t)
		night := nighttest.New(t, chat.YAML()+fixtureJobs)
		storagetest.Unpack(t, storeFixture(format), night.Path("data/store"))
		night.StartAt(nighttest.At("2027-03-02 07:35"))

		chat.WaitMessage("Still undelivered")
		assert.Equal(t, []core.RunStatus{core.RunDone, core.RunFailed, core.RunQueued}, night.Statuses(""))
		assertHasTheFixturesNight(t, night)
		if format >= 3 {
			assert.Regexp(t, `(?s)waiting.*Round VAT per line.*\.envrc`, night.Veglia("changes", "show", "1"))
		}
		assert.Contains(t, night.Veglia("runs", "--failed"), "backup")
		if format >= 4 {
			assert.Regexp(t, `(?s)Export the invoices.*As CSV`, night.Veglia("tasks", "show", "3"))
			assert.Contains(t, night.Veglia("jobs", "edits"), "fixer: model")
		}
	}
}

func assertHasTheFixturesNight(t *testing.T, night *nighttest.Night) {
	t.Helper()
	assert.Equal(t, []string{"backup"}, night.Status().PausedJobs)
	assert.Equal(t, []core.RunStatus{core.RunDone, core.RunQueued}, night.Statuses("fixer"))
	for command, want := range map[string]string{
		"report": "npm install", "diary": "$1.25", "cost": "$1.25", "tasks": "Refund the cents?",
		"grants": "make test", "settings": "23:00", "mail read desk": "Still unread",
	} {
		assert.Contains(t, night.Veglia(strings.Fields(command)...), want)
	}
}

// The last release of format 1 wrote these two files in the fixtures' night, with the names Fixer, Backup and Desk.
func TestNamesWithCapitalsInFormat1KeepTheirState(t *testing.T) {
	t.Parallel()
	for name, put := range map[string]func(*testing.T, *nighttest.Night){
		"a store": func(t *testing.T, night *nighttest.Night) {
			storagetest.Unpack(t, "testdata/store-1-capitals.zip", night.Path("data/store"))
		},
		"a backup": func(t *testing.T, night *nighttest.Night) {
			cfg := &config.Config{DataDir: night.Path("data")}
			_, err := backup.Restore(cfg, "testdata/backup-1-capitals.zip", nighttest.At("2027-03-02 07:34"))
			require.NoError(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			night := nighttest.New(t, telegramtest.New(t).YAML()+fixtureJobs)
			put(t, night)
			changeStore(t, night, func(store *storage.Store) {
				storagetest.Write(t, store, func(tx *core.Tx) {
					assert.Equal(t, 1, tx.Notes().Count(core.NotesOfJob("Fixer")))
					assert.Equal(t, 1, tx.Grants().Count(core.GrantsOfJob("Fixer")))
					assert.Positive(t, tx.Tasks().Count(core.OpenTasksOfJob("Fixer")))
					assert.Equal(t, 1, tx.JobState("Backup").Failures)
				})
				assertKeysAreFolded(t, store)
			})
			night.StartAt(nighttest.At("2027-03-02 07:35"))
			assertHasTheFixturesNight(t, night)
		})
	}
}

// assertKeysAreFolded looks at every key, so it also finds a table or an index that the migration does not know.
func assertKeysAreFolded(t *testing.T, store *storage.Store) {
	t.Helper()
	var export strings.Builder
	require.NoError(t, store.Export(&export))
	for line := range strings.Lines(export.String()) {
		var entry struct{ Key []byte }
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		assert.NotRegexp(t, "Fixer|Backup|Desk", string(entry.Key))
	}
}

func TestEveryRecordOfEachFormatIsReadWhole(t *testing.T) {
	t.Parallel()
	for format := 1; format <= storage.Format; format++ {
		assertIsReadWhole(t, storeFixture(format))
	}
}

// assertIsReadWhole reads every record and writes it back. A field that was renamed or dropped would then be missing.
func assertIsReadWhole(t *testing.T, fixture string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "store")
	storagetest.Unpack(t, fixture, dir)
	store, err := storage.Open(dir)
	require.NoError(t, err)
	defer store.Close()
	var before, after strings.Builder
	require.NoError(t, store.Export(&before))

	rewritten := 0
	storagetest.Write(t, store, func(tx *core.Tx) {
		for method, accessor := range reflect.ValueOf(tx).Methods() {
			if method.Type.NumIn() == 1 && method.Type.NumOut() == 1 && method.Type.Out(0).Kind() == reflect.Struct {
				rewritten += rewrite(accessor.Call(nil)[0])
			}
		}
		rewritten += rewrite(reflect.ValueOf(core.CellIn[struct {
			Sent time.Time `json:"sent"`
		}](tx, "latest-pause")))
		rewritten += rewrite(reflect.ValueOf(outboxEntries.In(tx)))
		rewritten += rewrite(reflect.ValueOf(outboxSentMessages.In(tx)))
	})

	require.NoError(t, store.Export(&after))
	assert.Greater(t, rewritten, 30)
	assert.Equal(t, countRecords(t, before.String()), rewritten, "the fixture has a table that this test does not read")
	assert.Equal(t, before.String(), after.String())
}

// These are the fixture's tables that core.Tx has no method for, because the outbox owns them. Their
// indexes are left out here, and are pinned by the outbox's own tests.
var (
	outboxEntries = &core.Schema[outbox.EntryID, outbox.Entry]{
		Name: "parcel",
		ID:   func(entry outbox.Entry) outbox.EntryID { return entry.ID },
		Key:  core.NumberKey[outbox.EntryID],
	}
	outboxSentMessages = &core.Schema[outbox.SentID, outbox.SentMessage]{
		Name: "copy",
		ID:   func(sent outbox.SentMessage) outbox.SentID { return sent.ID },
		Key:  core.NumberKey[outbox.SentID],
	}
)

// countRecords counts the records in an export, leaving out its header, index entries and counters, and the states of
// mailboxes, which are private to their package and pinned there.
func countRecords(t *testing.T, export string) (count int) {
	t.Helper()
	for line := range strings.Lines(export) {
		var entry struct {
			Key   []byte
			Value json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		if table, _, _ := strings.Cut(string(entry.Key), "/"); len(entry.Value) > 0 && table != "counter" &&
			table != "mailbox" {
			count++
		}
	}
	return count
}

// rewrite reads and puts back each record of a core.Table, or that of a core.Cell, and counts them.
func rewrite(holder reflect.Value) (count int) {
	put := func(record reflect.Value) {
		if !record.IsZero() {
			holder.MethodByName("Put").Call([]reflect.Value{record})
			count++
		}
	}
	if all := holder.MethodByName("All"); all.IsValid() {
		for record := range all.Call(nil)[0].Seq() {
			put(record)
		}
	} else {
		put(holder.MethodByName("Get").Call(nil)[0])
	}
	return count
}
