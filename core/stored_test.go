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

func TestATellAndAWatchKeepTheirStoredNames(t *testing.T) {
	const one, two = "\x00\x00\x00\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\x00\x00\x00\x02"
	keys := storagetest.StoredKeys(t, `{"id": 1, "run": 3, "squad": 2, "text": "Stop.", "by": {"via": "cli"},
		"origin": {"channel": "console"}, "at": `+storedTime+`, "status": "waiting", "heard": `+storedTime+`,
		"timing": "in_turn", "ended_wait": true, "sent_in": 4}`,
		func(tx *core.Tx, tell core.Tell) { tx.Tells().Put(tell) })
	assert.ElementsMatch(t, []string{"tell/" + one, "tell#squad/2\x00" + one, "tell#waiting/3\x00" + one}, keys)

	keys = storagetest.StoredKeys(t, `{"squad": 2}`, func(tx *core.Tx, watch core.Watch) { tx.Watches().Put(watch) })
	assert.Equal(t, []string{"watch/" + two}, keys)
}

func TestAnEditKeepsItsStoredNames(t *testing.T) {
	keys := storagetest.StoredKeys(t, `{"id": 1, "job": "fixer", "keys": [["model"]], "before": "a", "after": "b",
		"line": 3, "warnings": [{"id": "edit.never_fires"}], "status": "applied", "by": {"via": "mcp"},
		"at": `+storedTime+`, "settled_by": {"via": "cli"}, "settled": `+storedTime+`}`,
		func(tx *core.Tx, edit core.Edit) { tx.Edits().Put(edit) })
	assert.Equal(t, []string{"edit/" + core.NumberKey(core.EditID(1))}, keys)
}
