package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const nightly = noProse + `jobs: {fixer: {schedule: "daily 20:00", dir: ., prompt: Fix.}}`

func TestASlotGivesOneRunWhateverRestartsOrClockChanges(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.waitUntil("19:59")
		require.Empty(t, r.starts())
		r.waitUntil("20:00")
		r.started("fixer").done("")

		r.restartAfter(0)
		r.clock.Set(r.clock.Now().Add(-2 * time.Hour))
		r.waitUntil("21:00")
		assert.Equal(t, statuses(done), r.statuses("fixer"))
		assert.Equal(t, []string{"trouble.clock_stalls"}, r.alerts())
	})
}

func TestFifteenMinutesLateIsOnTime(t *testing.T) {
	for late, want := range map[time.Duration]core.RunStatus{15 * time.Minute: running, 16 * time.Minute: missed} {
		withEngine(t, nightly, func(t *testing.T, r *rig) {
			r.restartAfter(time.Hour + late)
			assert.Equal(t, statuses(want), r.statuses("fixer"))
		})
	}
}

func TestCatchUpRunsTheLatestMissedSlotOnce(t *testing.T) {
	const jobs = `jobs: {fixer: {schedule: "daily 20:00", dir: ., prompt: Fix., catch_up: true}}`
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		r.restartAfter(3*24*time.Hour - 2*time.Hour)
		runs := r.runs("fixer")
		require.Equal(t, statuses(missed, running), r.statuses("fixer"))
		assert.Equal(t, 2, runs[0].Slots)
		assert.Equal(t, "2027-03-03 20:00:00", runs[1].Slot.UTC().Format(time.DateTime))
	})
}

func TestASlotIsSkippedWhileTheJobStillRuns(t *testing.T) {
	withEngine(t, noProse+`jobs: {poll: {schedule: every 20m, dir: ., run: ["true"]}}`, func(t *testing.T, r *rig) {
		r.wait(40 * time.Minute)
		assert.Equal(t, statuses(running, skipped), r.statuses("poll"))
	})
}

func TestANewOrChangedScheduleHasMissedNothing(t *testing.T) {
	withEngine(t, nightly, func(t *testing.T, r *rig) {
		r.reload(noProse)
		r.waitUntil("22:00")
		r.reload(nightly)
		r.reload(strings.Replace(nightly, "20:00", "21:00", 1))
		assert.Empty(t, r.runs("fixer"))
		r.waitUntil("21:00")
		r.started("fixer")
	})
}

func TestARunThatWaitsUsesNoCapacity(t *testing.T) {
	withEngine(t, noProse+`
max_parallel: 1
jobs:
  a: {schedule: "daily 20:00", dir: ., prompt: A.}
  b: {schedule: "daily 20:00", dir: ., prompt: B.}`, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		a := r.started("a")
		assert.Equal(t, statuses(queued), r.statuses("b"))
		a.ask("make")
		r.started("b")
	})
}

func TestNothingStartsAfterItsWindow(t *testing.T) {
	withEngine(t, noProse+`
jobs:
  a: {schedule: "daily 20:00", dir: ., prompt: A., lock: repo}
  b: {schedule: "daily 20:00", dir: ., prompt: B., lock: repo}`, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		a := r.started("a")
		r.waitUntil("04:00")
		a.done("")
		assert.Equal(t, statuses(missed), r.statuses("b"))
		assert.Contains(t, r.runs("b")[0].Reason.Error(), "wait.lock")
	})
}

func TestAJobPinnedElsewhereIsLeftAloneWithoutNATS(t *testing.T) {
	const jobs = `jobs: {far: {schedule: "daily 20:00", host: no-such-office, dir: /srv, prompt: Fix.}}`
	withEngine(t, noProse+jobs, func(t *testing.T, r *rig) {
		r.waitUntil("21:00")
		assert.Empty(t, r.runs("far"))
	})
}

func TestManyJobsDueAtOnceAreAllClaimed(t *testing.T) {
	var yaml strings.Builder
	yaml.WriteString(noProse + "jobs:\n")
	for i := range 700 {
		fmt.Fprintf(&yaml, "  j%d: {schedule: daily 20:00, dir: ., run: [x]}\n", i)
	}
	withEngine(t, yaml.String(), func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		status, err := r.Status()
		require.NoError(t, err)
		assert.Equal(t, []int{8, 692}, []int{status.Running, status.Queued})

		_, err = r.StopAll(owner)
		require.NoError(t, err)
		assert.Equal(t, statuses(stopped), r.statuses("j699"))
	})
}

func TestANewScheduleCountsFromTheStartHoweverLateTheLoopBegins(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		r.crash()
		r.live.Replace(r.parse(nightly))
		require.NoError(t, r.Recover())
		r.clock.Set(r.clock.Now().Add(time.Hour))
		r.startLoop()
		r.started("fixer")
	})
}
