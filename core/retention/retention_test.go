package retention_test

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var (
	cutoff      = time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	old, recent = cutoff.Add(-time.Hour), cutoff.Add(time.Hour)
)

func count[V any](records iter.Seq[V]) int { return len(slices.Collect(records)) }

func addOldRuns(tx *core.Tx, runs int) {
	for range runs {
		run := tx.AddRun(core.Run{Job: "a", Status: core.RunDone, Created: old, Ended: old})
		tx.Requests().Put(core.Request{ID: core.NewRequestID(), Run: run.ID, Outcome: core.Allowed})
		tx.Notes().Put(core.Notes{Run: run.ID, Job: "a", At: old})
		tx.Record(core.Event{At: old, Kind: core.RunEnded, Run: run.ID})
		tx.Charge(core.LedgerEntry{At: old, Run: run.ID, Cost: core.Cost{Dollars: 1}})
	}
}

func TestHistoryExpiresButNotWhatIsOpenOrOwed(t *testing.T) {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		addOldRuns(tx, 60)
		first := tx.AddRun(core.Run{Job: "b", Status: core.RunLimited, Created: old, Ended: old})
		tx.AddRun(core.Run{Job: "b", Squad: first.ID, Status: core.RunQueued, Created: old})
		tx.AddTask(core.Task{Opened: old})
		tx.AddTask(core.Task{Opened: old, Closed: old})
		tx.AddMail(core.Mail{To: "a", Sent: old})
		tx.AddMail(core.Mail{To: "a", Sent: old, Taken: old})
		tx.Diary().Put(core.DiaryLine{Report: tx.AddReport(core.Report{At: old}).ID, At: old})
		tx.AddReport(core.Report{At: recent, LastEvent: 60})
	})

	require.NoError(t, retention.ExpireRecords(store, cutoff))

	assert.Equal(t, map[string]int{
		"events": 0, "runs": 2, "requests": 0, "notes": 1, "tasks": 1,
		"mail": 1, "reports": 1, "diary": 1, "ledger": 60,
	}, storagetest.Read(t, store, func(tx *core.Tx) map[string]int {
		return map[string]int{
			"events":   count(tx.Journal().All()),
			"runs":     count(tx.Runs().All()),
			"requests": count(tx.Requests().All()),
			"notes":    count(tx.Notes().All()),
			"tasks":    tx.Tasks().Count(core.TasksOfJob("")),
			"mail":     tx.Mail().Count(core.MailFor("a")),
			"reports":  count(tx.Reports().All()),
			"diary":    count(tx.Diary().All()),
			"ledger":   count(tx.Ledger().All()),
		}
	}))
}

func TestNothingExpiresBeforeAReportHasCoveredIt(t *testing.T) {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		tx.AddReport(core.Report{At: old.Add(-time.Hour)})
		addOldRuns(tx, 1)
	})
	require.NoError(t, retention.ExpireRecords(store, cutoff))
	assert.Equal(t, []int{1, 1, 1}, storagetest.Read(t, store, func(tx *core.Tx) []int {
		return []int{count(tx.Journal().All()), count(tx.Runs().All()), count(tx.Reports().All())}
	}))
}

func TestARunThatEndedWhileTheLatestReportWasBuiltDoesNotExpire(t *testing.T) {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		addOldRuns(tx, 1)
		tx.AddReport(core.Report{At: old.Add(time.Millisecond)})
	})
	require.NoError(t, retention.ExpireRecords(store, cutoff))
	assert.Equal(t, 1, storagetest.Read(t, store, func(tx *core.Tx) int { return count(tx.Runs().All()) }))
}

func TestOldFilesExpire(t *testing.T) {
	dir := t.TempDir()
	for name, changed := range map[string]time.Time{"1.log": old, "2.log": recent} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), changed, changed))
	}
	require.NoError(t, retention.ExpireFiles(dir, cutoff))
	assert.NoFileExists(t, filepath.Join(dir, "1.log"))
	assert.FileExists(t, filepath.Join(dir, "2.log"))
	assert.NoError(t, retention.ExpireFiles(filepath.Join(dir, "absent"), cutoff))
}

func TestARunExpiresWithMoreRequestsThanOneTransactionHolds(t *testing.T) {
	store := storagetest.Open(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		addOldRuns(tx, 1)
		tx.AddReport(core.Report{At: recent, LastEvent: 1})
	})
	for range 8 {
		storagetest.Write(t, store, func(tx *core.Tx) {
			for range 500 {
				tx.Requests().Put(core.Request{ID: core.NewRequestID(), Run: 1, Outcome: core.Allowed})
			}
		})
	}
	require.NoError(t, retention.ExpireRecords(store, cutoff))
	assert.Zero(t, storagetest.Read(t, store, func(tx *core.Tx) int {
		return count(tx.Runs().All()) + count(tx.Requests().All())
	}))
}
