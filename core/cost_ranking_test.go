package core_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestARankingThatIsKeptUpIsTheOneThatTheTotalsGive(t *testing.T) {
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2027, time.March, 1, 2, 0, 0, 0, time.UTC)
	store, day := storagetest.Open(t), core.DayOf(at)
	charge := func() {
		storagetest.Write(t, store, func(tx *core.Tx) {
			cost := core.Cost{Dollars: core.Dollars(random.IntN(5))}
			tx.Charge(core.LedgerEntry{At: at, Job: fmt.Sprint("job", random.IntN(40)), Cost: cost})
		})
	}
	for range 100 {
		charge()
	}
	storagetest.Write(t, store, func(tx *core.Tx) {
		total, _ := tx.DaySpending().Get(day)
		kept, _ := tx.Rankings().Get(day)
		require.Equal(t, total.Runs, kept.Runs)
		keptTop, keptJobs := tx.TopSpending(total)
		require.Len(t, keptTop, 21)
		tx.Rankings().Delete(day)
		top, jobs := tx.TopSpending(total)
		assert.Equal(t, top, keptTop)
		assert.Equal(t, jobs, keptJobs)
	})
	charge()
	storagetest.Write(t, store, func(tx *core.Tx) {
		_, found := tx.Rankings().Get(day)
		assert.False(t, found, "a day that began without a ranking gets none")
	})
}

func TestADayWhoseRankingNamesALostTotalListsTheOthers(t *testing.T) {
	at := time.Date(2027, time.March, 1, 2, 0, 0, 0, time.UTC)
	storagetest.Write(t, storagetest.Open(t), func(tx *core.Tx) {
		tx.Charge(core.LedgerEntry{At: at, Job: "kept", Cost: core.Cost{Dollars: 1}})
		tx.Charge(core.LedgerEntry{At: at, Job: "lost", Cost: core.Cost{Dollars: 2}})
		tx.JobSpending().Delete("2027-03-01/lost")
		total, _ := tx.DaySpending().Get(core.DayOf(at))
		top, jobs := tx.TopSpending(total)
		require.Len(t, top, 1)
		assert.Equal(t, "kept", top[0].Job)
		assert.Equal(t, 1, jobs)
	})
}

func TestTakingEveryPartFromACostLeavesNothing(t *testing.T) {
	first, second := core.Cost{Dollars: 0.1}, core.Cost{Dollars: 0.2}
	assert.Zero(t, first.Plus(second).Minus(first).Minus(second).Dollars)
}
