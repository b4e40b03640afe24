package retention_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/retention"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// addLargeNight adds old runs, a task that stays open for every fourth, and a report whose size follows their number.
func addLargeNight(tb testing.TB, store core.Store, runs int) {
	const batch = 100
	for range runs / batch {
		storagetest.Write(tb, store, func(tx *core.Tx) {
			addOldRuns(tx, batch)
			for i := range batch {
				task := core.Task{Opened: old, Closed: old}
				if i%4 == 0 {
					task = core.Task{Opened: old}
				}
				tx.AddTask(task)
			}
		})
	}
	report := core.Report{At: recent, LastEvent: core.EventID(runs)}
	for range runs / 10 {
		report.Facts = append(report.Facts, core.Fact{Section: core.JobsSection, Quote: strings.Repeat("word ", 20)})
	}
	storagetest.Write(tb, store, func(tx *core.Tx) { tx.AddReport(report) })
}

func TestExpiryTakesWorkInProportionToWhatExpires(t *testing.T) {
	allocations := func(runs int) float64 {
		store := storagetest.Open(t)
		addLargeNight(t, store, runs)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, retention.ExpireRecords(store, cutoff))
		runtime.ReadMemStats(&after)
		assert.Equal(t, [2]int{0, runs / 4}, storagetest.Read(t, store, func(tx *core.Tx) [2]int {
			return [2]int{count(tx.Runs().All()), count(tx.Tasks().All())}
		}))
		return float64(after.Mallocs - before.Mallocs)
	}
	assert.Less(t, allocations(2400)/allocations(600), 4.5)
}

func BenchmarkExpiry(b *testing.B) {
	for _, runs := range []int{5000, 20_000} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				store := storagetest.Open(b)
				addLargeNight(b, store, runs)
				b.StartTimer()
				require.NoError(b, retention.ExpireRecords(store, cutoff))
			}
		})
	}
}
