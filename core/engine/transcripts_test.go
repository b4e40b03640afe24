package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// expireTranscripts gives the conversations that are ordered to be removed once all that has ended counts as old.
func (r *rig) expireTranscripts() (sessions []string) {
	require.NoError(r.t, r.ExpireTranscripts(r.clock.Now().Add(time.Second)))
	for _, order := range r.take(func(order core.Order) bool { return order.Forget != nil }) {
		sessions = append(sessions, order.Forget.Sessions...)
	}
	return sessions
}

func TestATranscriptExpiresOnceAndNotBeforeItsTime(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		r.begin("a").done("")
		require.NoError(t, r.ExpireTranscripts(r.clock.Now().Add(-time.Second)))
		assert.Empty(t, r.take(func(order core.Order) bool { return order.Forget != nil }))
		assert.Equal(t, []string{"talk-1"}, r.expireTranscripts())
		assert.Empty(t, r.expireTranscripts())
		_, err := r.Reply(inChat, 1, "And then?")
		assert.ErrorIs(t, err, core.Say("error.no_conversation"))
	})
}

func TestATranscriptStaysWhileItsConversationCanGoOn(t *testing.T) {
	withEngine(t, residents+`  fixer: {schedule: "daily 20:00", dir: ., prompt: Fix.}`, func(t *testing.T, r *rig) {
		r.mail("ping", "one")
		r.started("ping").done("")
		r.waitUntil("20:00")
		cutShort := r.started("fixer")
		cutShort.end(core.Ending{Status: limited, ResetsAt: r.clock.Now().Add(10 * time.Hour)})
		assert.Empty(t, r.expireTranscripts(), "a resident's, and one that Continue is offered for")

		_, err := r.Continue(inChat, cutShort.id)
		require.NoError(t, err)
		continued := r.started("fixer")
		assert.Empty(t, r.expireTranscripts(), "one that is in use")

		continued.done("")
		_, err = call(r, owner, api.ResetConversation, "ping")
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"talk-1", "talk-2"}, r.expireTranscripts())
	})
}
