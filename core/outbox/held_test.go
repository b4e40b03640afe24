package outbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestUrgencyDecidesWhatQuietHoursLetThrough(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		r.start()
		r.ask("normal", core.Ordinary)
		r.ask("serious", core.Urgent)
		r.ask("awaited", core.Awaited)
		r.post(reply("reply"), core.Notice{Kind: core.ReportNotice, Markdown: "report"})
		silent := map[string]bool{}
		for _, call := range r.telegram.calls() {
			silent[call.Message.Text()] = call.Silent
		}
		assert.Equal(t, map[string]bool{"card serious": true, "card awaited": false, "reply": false, "report": false},
			silent)
		assert.Equal(t, core.Backlog{Held: 1}, read(r, r.Backlog))

		time.Sleep(time.Hour)
		r.ask("by day", core.Urgent)
		assert.False(t, r.telegram.calls()[5].Silent)
	})
}

func TestWhatWasHeldArrivesGroupedAndIsJournalledOnce(t *testing.T) {
	withRig(t, oneOwner+discord+mailer+quietNow, func(t *testing.T, r *rig) {
		r.post(agentMessage("one"))
		r.start()
		r.post(core.Notice{Kind: core.MessageNotice, Markdown: "file", Attachment: "chart.png"}, agentMessage("two"))
		for _, id := range []core.RequestID{"late", "answered", "open"} {
			r.ask(id, core.Ordinary)
		}
		r.settle("late", core.Expired)
		r.settle("answered", core.Allowed)
		r.restart()
		assert.Len(t, r.journal(core.NoticeHeld), 6)
		time.Sleep(30*time.Minute - time.Second)
		assert.Empty(t, r.telegram.tried())

		time.Sleep(time.Second)
		want := []string{"card open", "held: one, two, card late expired", "file"}
		assert.Equal(t, want, r.telegram.texts())
		assert.Equal(t, want, r.discord.texts())
		assert.Equal(t, []string{"held: one, two", "file"}, r.mail.texts())
		assert.True(t, r.telegram.calls()[2].Silent)
		assert.False(t, r.wasShown("late"))
		assert.Len(t, r.journal(core.NoticeHeld), 6)
		assert.Zero(t, read(r, r.Backlog))
	})
}

func TestALoneHeldNoticeKeepsItsFormUnlessItIsAnExpiredCard(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		r.start()
		r.post(agentMessage("alone"))
		time.Sleep(24 * time.Hour)
		r.ask("late", core.Ordinary)
		r.settle("late", core.Expired)
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"alone", "held: card late expired"}, r.telegram.texts())
	})
}

func TestQuietHoursAreReadWhenANoticeWouldGo(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		setQuiet := func(hours core.Hours) {
			r.write(func(tx *core.Tx) {
				tx.Overrides().Put(core.Overrides{Quiet: &hours})
				tx.OnCommit(r.Wake)
			})
		}
		r.telegram.failWith("", errDown)
		r.start()
		r.post(agentMessage("one"), agentMessage("two"))
		setQuiet(core.Hours{From: 0, To: 7 * 60})
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Empty(t, r.telegram.texts())
		assert.Len(t, r.journal(core.NoticeHeld), 2)

		setQuiet(core.Hours{})
		assert.Equal(t, []string{"held: one, two"}, r.telegram.texts())
	})
}

func TestOneRejectedNoticeDoesNotLoseItsGroup(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		r.telegram.failWith("poison", errRejected)
		r.start()
		r.post(agentMessage("one"), agentMessage("poison"), agentMessage("two"))
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"one", "outbox.set_aside", "two"}, r.telegram.texts())
	})
}

func TestALongNightArrivesInFewMessagesWithOpenCardsFirst(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		r.start()
		notices := make([]core.Notice, 120)
		for i := range notices {
			notices[i] = agentMessage(fmt.Sprint(i))
		}
		r.post(notices...)
		r.ask("open", core.Ordinary)
		time.Sleep(time.Hour)
		texts := r.telegram.texts()
		require.Len(t, texts, 4)
		assert.Equal(t, "card open", texts[0])
		assert.Contains(t, texts[3], "118, 119")
	})
}
