package core_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var evening = time.Date(2027, 3, 1, 20, 0, 0, 0, time.UTC)

// observedStore returns a store that steps over damage, and the records that it has met.
func observedStore(t *testing.T) (*storage.Store, *[]core.DamagedRecord) {
	store, met := storagetest.Open(t), new([]core.DamagedRecord)
	store.Observe(storage.Observer{Damaged: func(records []core.DamagedRecord) { *met = append(*met, records...) }})
	return store, met
}

func runKey(id core.RunID) string { return "run/" + core.NumberKey(id) }

func TestEveryListingStepsOverADamagedRecordUntilItIsSetAside(t *testing.T) {
	for _, junk := range []string{"", "null", "{}", `{"id": 2, "job": 7}`, `{"id": 2`, "\x00\x00\x00"} {
		store, met := observedStore(t)
		storagetest.Write(t, store, func(tx *core.Tx) {
			for range 3 {
				tx.AddRun(core.Run{Job: "a", Status: core.RunQueued})
			}
		})
		storagetest.Overwrite(t, store, runKey(2), junk)
		check := func(tx *core.Tx) {
			assert.Equal(t, []core.RunID{1, 3}, ids(tx.Runs().All()), junk)
			assert.Equal(t, []core.RunID{3, 1}, ids(tx.Runs().NewestIn(core.QueuedRuns)), junk)
			_, found := tx.Runs().Get(2)
			assert.False(t, found, junk)
		}
		storagetest.Write(t, store, check)
		told := core.Say("store.records_damaged").Counting(1).With("Names", "run/2").Blaming(core.StorePart)
		assert.Equal(t, []core.Phrase{told}, core.DescribeDamage(*met), junk)

		storagetest.Write(t, store, (*met)[0].SetAside)
		*met = nil
		storagetest.Write(t, store, check)
		storagetest.Write(t, store, func(tx *core.Tx) { assert.Equal(t, 2, tx.Runs().Count(core.QueuedRuns)) })
		assert.Empty(t, *met, junk)
	}
}

func TestADamagedRecordCanBeReplacedOrDeleted(t *testing.T) {
	store, met := observedStore(t)
	storagetest.Write(t, store, func(tx *core.Tx) {
		for range 3 {
			tx.AddRun(core.Run{Job: "a", Status: core.RunQueued})
		}
	})
	storagetest.Overwrite(t, store, runKey(1), "?")
	storagetest.Overwrite(t, store, runKey(2), "?")
	storagetest.Write(t, store, func(tx *core.Tx) {
		tx.Runs().Put(core.Run{ID: 1, Job: "a", Status: core.RunDone})
		tx.Runs().Delete(2)
	})
	assert.Len(t, *met, 2)
	storagetest.Write(t, store, (*met)[0].SetAside)
	storagetest.Write(t, store, func(tx *core.Tx) {
		assert.Equal(t, 1, tx.Runs().Count(core.QueuedRuns))
		assert.Equal(t, []core.RunID{1, 3}, ids(tx.Runs().In(core.RunsOfJob("a"))), "the new record is not set aside")
	})
}

func TestADamagedRecordNeverAllowsRepeatsOrRenumbers(t *testing.T) {
	store, met := observedStore(t)
	today := core.DayOf(evening)
	storagetest.Write(t, store, func(tx *core.Tx) {
		tx.Record(core.Event{At: evening})
		tx.Pause().Put(core.Pause{All: true})
		tx.AddGrant(core.Grant{Job: "a"})
		tx.Grants().Delete(tx.AddGrant(core.Grant{Job: "a"}).ID)
		tx.Requests().Put(core.Request{ID: "abc", Run: 1})
		tx.AddInput(core.Input{ID: "chat:1"}, evening)
		for _, at := range []time.Time{evening.AddDate(0, 0, -1), evening, evening} {
			tx.Charge(core.LedgerEntry{At: at, Job: "a", Cost: core.Cost{Dollars: 2}})
		}
		tx.AddMail(core.Mail{To: "desk", Sent: evening})
		tx.Diary().Put(core.DiaryLine{Report: 1, At: evening})
	})
	keys := []string{
		"cell/pause", "cell/report-duty", "counter/grant", "grant/" + core.NumberKey[core.GrantID](1), "request/abc",
		"inbox/chat:1", "day-spending/" + string(today), "mail-queue/desk",
	}
	for _, key := range keys {
		storagetest.Overwrite(t, store, key, "?")
	}
	check := func(tx *core.Tx) {
		assert.True(t, tx.Pause().Get().All)
		assert.Equal(t, evening, tx.ReportState().Get().Claimed)
		assert.Greater(t, core.HighestNumber(tx), uint64(1000))
		assert.Empty(t, slices.Collect(tx.Grants().In(core.GrantsOfJob("a"))))
		assert.Empty(t, tx.RequestsByAge(core.OpenRequests))
		assert.False(t, tx.AddInput(core.Input{ID: "chat:1"}, evening))
		assert.Equal(t, 0, len(slices.DeleteFunc(slices.Collect(tx.Inbox().All()),
			func(entry core.InboxEntry) bool { return entry.Executed })))
		spent, _ := tx.DaySpending().Get(today)
		assert.EqualValues(t, 4, spent.Cost.Dollars)
		queue, _ := tx.MailQueues().Get("desk")
		assert.Equal(t, 1, queue.Depth)
	}
	storagetest.Write(t, store, check)
	assert.Len(t, *met, len(keys))
	assert.Contains(t, core.DescribeDamage(*met), core.Say("store.pause_damaged").Blaming(core.StorePart))

	for _, record := range slices.Clone(*met) {
		storagetest.Write(t, store, record.SetAside)
	}
	*met = nil
	storagetest.Write(t, store, check)
	assert.Empty(t, *met)
	storagetest.Write(t, store, func(tx *core.Tx) { assert.Greater(t, tx.AddGrant(core.Grant{}).ID, core.GrantID(2)) })
}
