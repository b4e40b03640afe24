package api

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func TestTheShownPartsAddUpToTheShownTotal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var parts []timePart
		var total, shown time.Duration
		longest := []time.Duration{time.Second, time.Minute, time.Hour, 20 * time.Hour}[random.IntN(4)]
		for range 5 {
			spent := time.Duration(random.Int64N(int64(longest)))
			parts = append(parts, timePart{core.Say("refusals.time_work"), Seconds(spent.Seconds())})
			total += spent
		}
		for _, phrase := range roundedParts(parts...) {
			shown += *phrase.Vars[0].Duration
		}
		require.Equal(t, total.Round(time.Second).Truncate(locales.PrecisionOf(total)), shown)
	}
}

func TestTheTimeLineLeavesOutWhatDoesNotApply(t *testing.T) {
	spent := &RunTime{Queued: 0.2, Setup: 50, Work: 1250, Answer: 1800, Landing: 620}
	assert.Equal(t, "setup 1 min · work 21 min · waiting for an answer 30 min · verify and landing 10 min",
		spent.Text(locales.For(core.Preferences{})))
}

func TestARunOfAnEarlierReleaseHasNoTimeAndKeepsWhatWasAllowed(t *testing.T) {
	var run core.Run
	require.NoError(t, json.Unmarshal([]byte(`{"id": 2, "status": "running", "errand": {"allowed": "abc"},
		"created": "2027-03-01T20:00:00Z", "started": "2027-03-01T20:01:00Z"}`), &run))
	assert.Equal(t, core.RequestIDs{"abc"}, run.Params.Allowed)
	run.Time.Stage = core.PhaseLanding
	run.Time = run.TimeAt(run.Started.Add(time.Hour))
	assert.Nil(t, TimeOf(run, run.Started.Add(2*time.Hour)))
}
