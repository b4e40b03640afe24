package agentproc_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

func TestASessionThatTheOwnerHasGoneOnWithIsNotUnused(t *testing.T) {
	const old, used = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
	since := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	home := fstest.MapFS{
		"sessions/02/rollout-" + old + ".jsonl":  {ModTime: since.Add(-time.Hour)},
		"sessions/02/rollout-" + used + ".jsonl": {ModTime: since.Add(time.Hour)},
	}
	sessions := []string{"", old, used, "../" + old}
	assert.Equal(t, []string{old}, agentproc.UnusedSessions(sessions, home, "sessions", since))
}
