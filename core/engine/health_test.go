package engine_test

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/locales"
)

func (r *rig) troublesInStatus() []string {
	status, err := call(r, owner, api.GetStatus, api.None{})
	require.NoError(r.t, err)
	return status.Troubles
}

// troublesInReport makes a report, and gives its lines that are about Veglia itself.
func (r *rig) troublesInReport() (lines []string) {
	report, err := r.ReportNow(owner)
	require.NoError(r.t, err)
	for _, fact := range report.Facts {
		if fact.Foreign && fact.Section != core.HeldSection {
			lines = append(lines, locales.For(core.Preferences{Zone: time.UTC}).Say(fact.Statement))
		}
	}
	return lines
}

func TestAnEngineWhosePassesFailIsInTheStatusAndTheReport(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.waitUntil("19:59")
		var mended atomic.Bool
		r.refuse(func(tx *core.Tx) bool { return !mended.Load() && tx.Runs().Count(core.QueuedRuns) > 0 })
		r.waitUntil("20:01")
		require.Len(t, r.troublesInStatus(), 1)
		assert.Contains(t, r.troublesInStatus()[0], "jobs may not start. It keeps trying. The cause: no room")
		assert.Equal(t, []string{"trouble.engine"}, r.alerts())

		mended.Store(true)
		r.wait(time.Minute)
		assert.Empty(t, r.troublesInStatus())
		assert.Equal(t, []string{"trouble.engine", "trouble.engine_back"}, r.alerts())
		lines := r.troublesInReport()
		require.Len(t, lines, 1)
		assert.Regexp(t, "^Now over .*no room", lines[0])
		assert.Zero(t, r.latestReport().Totals.Problems)
		assert.Equal(t, 1, r.latestReport().Totals.ToCheck)
		assert.Empty(t, r.troublesInReport())
	})
}

func TestJobsThatAClockSetBackStallsAreInEveryStatusAndReport(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.restartAfter(-3 * 24 * time.Hour)
		for range 2 {
			require.Len(t, r.troublesInStatus(), 1)
			assert.Contains(t, r.troublesInStatus()[0], "do not start until after")
			lines := r.troublesInReport()
			require.Len(t, lines, 1)
			assert.Contains(t, lines[0], "fixer")
			r.restartAfter(24 * time.Hour)
		}
		r.restartAfter(24 * time.Hour)
		assert.Empty(t, r.troublesInStatus())
		assert.Equal(t, []string{"trouble.clock_stalls"}, r.alerts())
	})
}

func TestAClockSetBackALittleIsATroubleOnlyForJobsThatLoseASlot(t *testing.T) {
	const jobs = `jobs: {fixer: {schedule: "daily 20:00", dir: ., prompt: Fix.},
  poll: {schedule: every 5m, dir: ., run: ["true"]}}`
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		r.clock.Set(r.clock.Now().Add(-30 * time.Minute))
		r.wait(time.Minute)
		troubles := r.troublesInStatus()
		require.Len(t, troubles, 1)
		assert.Contains(t, troubles[0], ": poll.")
		assert.Empty(t, r.alerts())

		r.wait(35 * time.Minute)
		assert.Empty(t, r.troublesInStatus())
		assert.True(t, slices.Contains(r.statuses("poll"), running))
	})
}

func TestATroubleThatCouldNotBeStoredIsInTheReportOnceTheStoreWorks(t *testing.T) {
	withEngine(t, noProse+"jobs: {}", func(t *testing.T, r *rig) {
		var full atomic.Bool
		r.refuse(func(*core.Tx) bool { return full.Load() })
		full.Store(true)
		r.troubles.Record(core.Say("trouble.cleanup").With("Error", "read-only"))
		r.wait(time.Second)
		full.Store(false)
		lines := r.troublesInReport()
		require.Len(t, lines, 1)
		assert.Contains(t, lines[0], "read-only")
	})
}
