package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const storedTime = `"2027-03-01T20:00:00Z"`

func TestAProfilesStateKeepsItsStoredNames(t *testing.T) {
	const limit = `"limited_until": ` + storedTime + `, "limit_seen": ` + storedTime
	keys := storagetest.StoredKeys(t, `{"agent": "claude", "host": "office", `+limit+`,
		"model_limits": {"opus": {`+limit+`}}, "trouble": "login", "refused": `+storedTime+`}`,
		func(tx *core.Tx, state core.ProfileState) { tx.ProfileStates().Put(state) })
	assert.Equal(t, []string{"profile/claude@office"}, keys)
}

func TestATranscriptKeepsItsStoredNames(t *testing.T) {
	keys := storagetest.StoredKeys(t,
		`{"agent": "claude", "host": "office", "session": "s", "run": 1, "ended": `+storedTime+`}`,
		func(tx *core.Tx, transcript core.Transcript) { tx.Transcripts().Put(transcript) })
	assert.Equal(t, []string{"transcript/claude@office/s"}, keys)
}

func TestALimitThatWasStoredWithNoTimeOfSightingHoldsToItsEnd(t *testing.T) {
	limit := core.UsageLimit{Until: time.Date(2027, time.March, 6, 0, 0, 0, 0, time.UTC)}
	assert.Equal(t, limit.Until, limit.NextTry())
}
