package outbox_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/outbox"
)

func TestACardIsEditedInEveryChatEvenAfterARestart(t *testing.T) {
	withRig(t, oneOwner+discord, func(t *testing.T, r *rig) {
		r.ask("a", core.Ordinary)
		assert.False(t, r.wasShown("a"))
		r.start()
		assert.True(t, r.wasShown("a"))
		r.post(core.Notice{Kind: core.ReplyNotice, To: ownersChat(), Request: "a"})
		assert.Len(t, r.cards("a"), 3)

		r.discord.failWith("", errDown)
		r.settle("a", core.Denied)
		assert.Equal(t, []string{"card a", "card a", "edit: card a denied", "edit: card a denied"}, r.telegram.texts())
		r.discord.respondWith(nil)
		r.restart()
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"card a", "edit: card a denied"}, r.discord.texts())
	})
}

func TestACardSettledInFlightIsEditedAndOneSettledEarlierIsNotSent(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.slowDown(time.Second)
		r.start()
		r.ask("a", core.Ordinary)
		r.ask("b", core.Ordinary)
		r.settle("a", core.Allowed)
		r.settle("b", core.Allowed)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"card a", "edit: card a allowed"}, r.telegram.texts())
		assert.Zero(t, read(r, r.Backlog))
	})
}

func TestProgressIsCoalescedAndLeavesRoomForACard(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 3}
		r.start()
		r.write(func(tx *core.Tx) {
			run := tx.AddRun(core.Run{Activity: "begun"})
			r.Post(tx, core.Notice{Kind: core.ProgressNotice, To: ownersChat(), Run: run.ID})
		})
		for step := range 50 {
			time.Sleep(90 * time.Millisecond)
			r.write(func(tx *core.Tx) {
				tx.Runs().Put(core.Run{ID: 1, Activity: fmt.Sprint("step ", step)})
				r.Refresh(tx, core.ProgressSubject(1))
			})
		}
		r.ask("a", core.Ordinary)
		assert.True(t, r.wasShown("a"))
		time.Sleep(time.Minute)
		assert.Equal(t, []string{
			"begun", "edit: step 10", "edit: step 21", "edit: step 32", "edit: step 43", "card a", "edit: step 49",
		}, r.telegram.texts())
	})
}

func TestTheLastRevisionWinsAndADeletedMessageIsLeftAlone(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		revise := func(text string) {
			r.write(func(tx *core.Tx) { r.Revise(tx, core.MessageRef{At: ownersChat(), ID: "unknown"}, lines(text)) })
		}
		r.telegram.slowDown(time.Second)
		r.start()
		for page := range 4 {
			revise(fmt.Sprint("page ", page))
		}
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"edit: page 0", "edit: page 3"}, r.telegram.texts())

		r.telegram.failWith("gone", errRejected)
		revise("gone")
		time.Sleep(time.Minute)
		assert.Len(t, r.telegram.tried(), 3)

		revise("too long\nfor one")
		assert.Equal(t, []string{"too long", "for one"}, r.telegram.texts()[2:])
	})
}

func TestAReportInPartsKeepsItsTextWhenItWouldBeCutElsewhere(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.start()
		r.write(func(tx *core.Tx) {
			r.Post(tx, core.Notice{Kind: core.ReportNotice, Report: 1, Run: tx.AddRun(core.Run{Activity: "a\nb c"}).ID})
		})
		r.write(func(tx *core.Tx) {
			tx.Runs().Put(core.Run{ID: 1, Activity: "a\nb settled\nc"})
			r.Refresh(tx, core.ReportSubject(1))
		})
		assert.Equal(t, []string{"a", "b c", "edit: b c"}, r.telegram.texts())
		assert.EqualValues(t, 1, r.fullRenders.Load(), "the edit asks for no files")
	})
}

func TestEveryCopyOfACardIsEditedHoweverMany(t *testing.T) {
	const copies = 60
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.start()
		for range copies {
			r.ask("a", core.Urgent)
		}
		r.stop()
		r.settle("a", core.Expired)
		r.restart()
		assert.Equal(t, slices.Repeat([]string{"edit: card a expired"}, copies), r.telegram.texts()[copies:])
		assert.Zero(t, read(r, outbox.Pending))
	})
}
