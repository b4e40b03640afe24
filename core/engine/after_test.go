package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

const chainedJobs = noProse + `
jobs:
  a: {schedule: "daily 20:00", dir: ., prompt: A.}
  b: {schedule: "daily 21:00", dir: ., prompt: B.}
  last: {after: [a, b], wait: 3h, dir: ., prompt: Sum up.}
`

func TestAJobComesAfterOthersWithTheirNotesEachNight(t *testing.T) {
	withEngine(t, chainedJobs, func(t *testing.T, r *rig) {
		for range 2 {
			r.waitUntil("20:00")
			a := r.started("a")
			a.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "From a."}})
			a.done("")
			r.waitUntil("21:00")
			r.started("b").done("From b.")

			last := r.started("last")
			after := last.Brief.After
			assert.Equal(t, []string{"From a.", "From b."}, []string{after[0].InBrief, after[1].InBrief})
			assert.Empty(t, last.Brief.Missing)
			last.done("")
		}
	})
}

func TestWhenTheWaitRunsOutTheMissingAreNamed(t *testing.T) {
	withEngine(t, chainedJobs, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		r.started("a").done("From a.")
		r.waitUntil("22:59")
		r.started("b")
		r.waitUntil("23:00")
		assert.Equal(t, []string{"b"}, r.started("last").Brief.Missing)
	})
}

func TestAJobThatIsNotDueOrHadNothingToDoIsNeitherAwaitedNorMissing(t *testing.T) {
	withEngine(t, strings.Replace(chainedJobs, "daily 21:00", "thu 21:00", 1), func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		r.started("a").end(core.Ending{Status: skipped, Reason: core.Say("runner.nothing_to_do")})
		assert.Empty(t, r.started("last").Brief.Missing)
	})
}

func TestRunsByHandInTheDaytimeDoNotSpoilTheNight(t *testing.T) {
	withEngine(t, chainedJobs, func(t *testing.T, r *rig) {
		r.begin("b").done("By hand.")
		r.started("last").done("")

		r.waitUntil("20:00")
		r.started("a").done("From a.")
		require.Empty(t, r.starts())
		r.waitUntil("21:00")
		r.started("b").done("From b.")
		assert.Equal(t, "From b.", r.started("last").Brief.After[1].InBrief)
	})
}

func TestAJobAfterATeamGetsEachStepsNotes(t *testing.T) {
	withEngine(t, team+"  last: {after: [team], dir: ., prompt: Sum up.}", func(t *testing.T, r *rig) {
		r.begin("team").done("Planned.")
		r.started("team").done("Built.")
		after := r.started("last").Brief.After
		require.Len(t, after, 2)
		assert.Equal(t, []string{"Planned.", "Built."}, []string{after[0].InBrief, after[1].InBrief})
	})
}
