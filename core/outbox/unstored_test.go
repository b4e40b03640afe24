package outbox_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
)

func alert(text string) core.Notice {
	return core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Text: core.Phrase{ID: text}}
}

func TestAnUnstoredNoticeArrivesWhileTheStoreCanBeNeitherWrittenNorRead(t *testing.T) {
	const yaml = "telegram: {token: \"1:secret-token\"}\n" + discord +
		"notifiers: {mail: {type: webhook, url: \"http://127.0.0.1:1/\", send: [alert]}}\n"
	withRig(t, yaml, func(t *testing.T, r *rig) {
		watched := r.watchStore()
		r.write(func(tx *core.Tx) { tx.PairedOwners().Put(core.Owner{Service: "telegram", User: "1"}) })
		r.start()
		watched.full.Store(true)
		r.post(agentMessage("stored"))
		watched.unreadable.Store(true)

		r.PostUnstored(alert("disk full"))
		assert.Equal(t, []string{"stored", "disk full"}, r.telegram.texts(), "the paired owner is remembered")
		r.PostUnstored(reply("status"))
		time.Sleep(time.Hour)
		watched.full.Store(false)
		watched.unreadable.Store(false)
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"stored", "disk full", "status"}, r.telegram.texts())
		assert.Equal(t, []string{"stored", "disk full"}, r.discord.texts())
		assert.Equal(t, []string{"disk full"}, r.mail.texts())
	})
}

func TestAnUnstoredNoticeIsTriedAgainAcrossAReloadAndHoldsNoOther(t *testing.T) {
	withRig(t, oneOwner+discord+quietNow, func(t *testing.T, r *rig) {
		r.telegram.failWith("poison", errDown)
		r.PostUnstored(alert("first\npoison"))
		r.PostUnstored(alert("first\npoison"))
		r.PostUnstored(alert("next"))
		r.start()
		time.Sleep(10 * time.Second)
		assert.Equal(t, []string{"first", "next"}, r.telegram.texts())
		assert.True(t, r.telegram.calls()[0].Silent, "quiet hours")

		r.start()
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"first", "next", "poison"}, r.telegram.texts())
		assert.Equal(t, []string{"first", "poison", "next"}, r.discord.texts())
	})
}

func TestUnstoredNoticesAreBoundedAndKeepToTheRateLimit(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 1}
		r.PostUnstored(alert("disk full"))
		for i := range 150 {
			r.PostUnstored(reply(fmt.Sprint(i)))
		}
		r.start()
		time.Sleep(9500 * time.Millisecond)
		assert.Len(t, r.telegram.calls(), 10)
		time.Sleep(time.Hour)
		texts := r.telegram.texts()
		require.Len(t, texts, 101)
		assert.Equal(t, []string{"50", "disk full"}, []string{texts[0], texts[100]})
		assert.Equal(t, []string{"outbox.unstored_dropped"}, r.recorded())
	})
}

func TestAnUnstoredNoticeFollowsWhatTheServiceSays(t *testing.T) {
	withRig(t, "telegram: {token: \"1:secret-token\", owners: [1], chat: -100}\n", func(t *testing.T, r *rig) {
		began := time.Now()
		r.telegram.respondWith(func(_ context.Context, envelope core.Envelope) error {
			switch text := envelope.Message.Text(); {
			case time.Since(began) < time.Minute:
				return &core.SendError{Err: errDown, RetryAfter: time.Minute}
			case envelope.To.Chat == "-100":
				return &core.SendError{Err: errDown, MovedTo: "-1009"}
			case text == "poison", !envelope.Plain:
				return errRejected
			}
			return nil
		})
		r.start()
		r.PostUnstored(alert("poison"))
		r.PostUnstored(alert("markup"))
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"markup"}, r.telegram.texts())
		assert.Len(t, r.telegram.tried(), 6)
		assert.Equal(t, []string{"outbox.set_aside"}, r.recorded())
	})
}

func TestAnAlertThatTheEngineCannotStoreIsSentOnce(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		watched := r.watchStore()
		e := engine.New(engine.Parts{
			Store: watched, Live: r.live, Clock: clock.New(), Outbox: r.Outbox, Troubles: r.troubles,
		})
		r.start()
		watched.full.Store(true)
		r.troubles.Set(trouble.Condition{Name: "disk", Trouble: core.Phrase{ID: "disk full"}, Alert: true})
		require.Error(t, e.StoreTroubles())
		require.Error(t, e.StoreTroubles())
		assert.Equal(t, []string{"disk full"}, r.telegram.texts())

		watched.full.Store(false)
		require.NoError(t, e.StoreTroubles())
		assert.Equal(t, []string{"disk full"}, r.telegram.texts())
		assert.Len(t, r.journal(core.Trouble), 1)
	})
}
