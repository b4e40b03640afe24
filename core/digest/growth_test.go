package digest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

// addEach calls add count times, with an instant in the last ten hours.
func addEach(f *fixture, count int, add func(tx *core.Tx, i int, at time.Time)) {
	const batch = 100
	for first := 0; first < count; first += batch {
		f.write(func(tx *core.Tx) {
			for i := first; i < min(first+batch, count); i++ {
				add(tx, i, f.input.Now.Add(-10*time.Hour+10*time.Hour/time.Duration(count)*time.Duration(i)))
			}
		})
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestBuildingAReportDoesNotHoldItsRuns(t *testing.T) {
	const runs, summaryBytes = 400, 50 << 10
	f := newFixture(t)
	addEach(f, runs, func(tx *core.Tx, i int, at time.Time) {
		summary := fmt.Sprintf("https://ci.example/%d ", i) + strings.Repeat("x", summaryBytes)
		addRun(tx, core.Run{Job: "j", Status: core.RunFailed, Started: at, Ended: at, Summary: summary})
	})
	// The builder asks this about the runs whose words it reads, which lets the test look while it is at work.
	before, peak, calls := liveHeap(), int64(0), 0
	f.input.RunsCommands = func(string) bool {
		if calls++; calls%50 == 0 {
			peak = max(peak, liveHeap())
		}
		return false
	}
	assert.Equal(t, runs, f.report().Runs)
	require.NotZero(t, peak)
	assert.Less(t, peak-before, int64(runs*summaryBytes/10))
}

func TestNeitherSuccessesNorOneNoisyJobCrowdOutAFailure(t *testing.T) {
	const good, noisy = 1100, 300
	f := newFixture(t)
	addEach(f, good, func(tx *core.Tx, i int, at time.Time) {
		run := addRun(tx, core.Run{Job: fmt.Sprint("good", i), Started: at, Ended: at, Cost: spent(0.01, "opus")})
		parts := core.NoteParts{ToCheck: []string{"One", "Two"}}
		tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, NoteParts: parts})
	})
	addEach(f, noisy, func(tx *core.Tx, i int, at time.Time) {
		addRun(tx, core.Run{Job: "noisy", Name: fmt.Sprint("child", i), Status: core.RunFailed, Started: at, Ended: at})
	})
	f.run("07:00-07:01", core.Run{Job: "backup", Status: core.RunFailed})
	f.run("07:02", core.Run{Job: "deploy", Status: core.RunSkipped})

	report := f.report()
	assert.Equal(t, good+noisy+1, report.Runs)
	assert.InDelta(t, good*0.01, float64(report.Cost.Dollars), 0.001)
	assert.Equal(t, &core.Totals{Problems: 2, ToCheck: 2 * good, Unfinished: 1, UnfinishedJobs: []string{"deploy"}},
		report.Totals)
	text := f.render(digest.RenderText, report).Text() + f.render(digest.RenderDetails, report).Text()
	for _, line := range []string{"backup · failed", "noisy · failed 200 times", "deploy · skipped", "did not fit"} {
		assert.Contains(t, text, line)
	}
}

func TestThePictureOfACrowdedNightIsBounded(t *testing.T) {
	const jobs, runsEach = 40, 120
	f := newFixture(t)
	addEach(f, jobs*runsEach, func(tx *core.Tx, i int, at time.Time) {
		addRun(tx, core.Run{Job: fmt.Sprint("job", i%jobs), Started: at, Ended: at})
	})
	f.run("03:00-03:01", core.Run{Job: "job0", Status: core.RunFailed})
	rows, bars := f.report().Timeline.Rows, 0
	for _, row := range rows {
		bars += len(row.Bars)
	}
	assert.LessOrEqual(t, bars, 4000)
	failed := rows[0].Bars[len(rows[0].Bars)-1]
	assert.Equal(t, core.RunFailed, failed.Status)
	assert.Equal(t, time.Minute, failed.To.Sub(failed.From))
}
