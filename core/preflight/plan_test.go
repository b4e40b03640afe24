package preflight_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// checksOfADay asks a plan each minute from noon until the next noon, and gives the time and the jobs of each check
// that has any. The jobs in failing fail each of theirs.
func checksOfADay(t *testing.T, yaml string, failing ...string) (checks []string) {
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "config.yaml"), []byte("timezone: UTC\n"+yaml),
		bundled.Types(), config.Options{})
	require.NoError(t, err)
	var plan preflight.Plan
	noon := time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)
	storagetest.Write(t, storagetest.Open(t), func(tx *core.Tx) {
		for now := noon; now.Before(noon.AddDate(0, 0, 1)); now = now.Add(time.Minute) {
			round := plan.Next(&txn.Tx{Tx: tx, Now: now, Config: cfg, Preferences: cfg.Preferences})
			check := []string{now.Format("15:04")}
			for _, job := range round.Jobs {
				check = append(check, job.Name)
			}
			if len(round.Jobs) > 0 {
				checks = append(checks, strings.Join(check, " "))
				plan.Failed(failing...)
			}
		}
	})
	return checks
}

func TestAJobIsCheckedOnceSomeHoursBeforeItsSlotWithThoseThatFollowIt(t *testing.T) {
	assert.Equal(t, []string{"20:00 fixer review"}, checksOfADay(t, `jobs:
  fixer: {schedule: "daily 02:00", prompt: x}
  review: {after: fixer, prompt: x}
  manual: {prompt: x}`))
}

func TestTheWholeNightIsCheckedBeforeQuietHoursAndNothingInThem(t *testing.T) {
	assert.Equal(t, []string{"17:00 early", "21:00 early late"}, checksOfADay(t, `quiet_hours: 22:00-08:00
jobs:
  early: {schedule: "daily 23:00", prompt: x}
  late: {schedule: "daily 06:00", prompt: x}`))
}

func TestAJobThatFailsItsCheckIsCheckedAgainLessAndLessOften(t *testing.T) {
	checks := checksOfADay(t, `jobs: {a: {schedule: "daily 02:00", prompt: x}}`, "a")
	assert.Equal(t, []string{"20:00 a", "20:10 a", "20:30 a", "21:10 a", "22:30 a", "00:30 a"}, checks[:6])
}
