package outbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func withFile(notice core.Notice, text, name string) core.Notice {
	notice.Message = new(lines(text))
	notice.Message.Files = []core.File{{Name: name, Data: []byte("content")}}
	return notice
}

func TestAFileThatKeepsFailingFollowsItsTextEvenAfterARestart(t *testing.T) {
	withRig(t, oneOwner+discord, func(t *testing.T, r *rig) {
		r.telegram.failFiles(errDown)
		r.start()
		r.post(withFile(report(""), "the night", "night.png"))
		time.Sleep(10 * time.Second)
		// This service has no room in a part for the note, which therefore comes by itself.
		assert.Equal(t, []string{"the night", "outbox.file_follows"}, r.telegram.texts())
		require.Len(t, r.conditions(), 1)
		assert.Contains(t, r.conditions()[0].Error(), "night.png")

		r.restart()
		time.Sleep(time.Minute)
		assert.Len(t, r.conditions(), 1)
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"the night", "outbox.file_follows", "[night.png]"}, r.telegram.texts())
		assert.Equal(t, []string{"[night.png]", "the night"}, r.discord.texts())
		assert.Zero(t, read(r, r.Backlog))
		assert.Empty(t, r.conditions())
	})
}

func TestACardAllowsNothingUntilTheFileWithItsActionHasArrived(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		allow := core.Button{Press: core.Press{Verb: core.PressAllow}}
		deny := core.Button{Press: core.Press{Verb: core.PressDeny}}
		card := withFile(core.Notice{Kind: core.RequestNotice, Request: "a"}, "card", "action.txt")
		var late []core.Button
		for _, verb := range []core.Verb{
			core.PressAllowContinue, core.PressAllowAll, core.PressKeep, core.PressGrantRule,
		} {
			late = append(late, core.Button{Press: core.Press{Verb: verb}})
		}
		card.Message.Buttons = [][]core.Button{{allow, deny}, late}
		r.telegram.failFiles(errDown)
		r.start()
		r.write(func(tx *core.Tx) {
			tx.Requests().Put(core.Request{ID: "a"})
			r.Post(tx, card)
		})
		time.Sleep(10 * time.Second)
		r.write(func(tx *core.Tx) { r.Refresh(tx, core.RequestSubject("a")) })
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)

		require.Equal(t, []string{"card", "outbox.card_follows", "edit: card", "[action.txt]", "card"},
			r.telegram.texts())
		calls := r.telegram.calls()
		assert.Equal(t, [][]core.Button{{deny}}, calls[0].Message.Buttons)
		assert.Equal(t, [][]core.Button{{deny}}, calls[2].Message.Buttons)
		assert.Equal(t, [][]core.Button{{allow, deny}, late}, calls[4].Message.Buttons)
	})
}

func TestANotifierGetsTheTextOfANoticeWhoseFileFails(t *testing.T) {
	for failure, want := range map[error][]string{
		errDown:     {"the night\noutbox.file_follows", "outbox.file_of[night.png]"},
		errRejected: {"the night\noutbox.file_rejected"},
	} {
		withRig(t, oneOwner+mailGetsAll, func(t *testing.T, r *rig) {
			r.mail.failFiles(failure)
			r.start()
			r.post(withFile(report(""), "the night", "night.png"))
			time.Sleep(10 * time.Second)
			assert.Equal(t, want[:1], r.mail.texts())
			r.mail.respondWith(nil)
			time.Sleep(time.Minute)
			assert.Equal(t, want, r.mail.texts())
		})
	}
}

func TestHeldNoticesWhoseFilesAllFailStillArrive(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		r.telegram.failFiles(errDown)
		r.start()
		r.post(withFile(agentMessage(""), "one", "1.txt"), withFile(agentMessage(""), "two", "2.txt"))
		time.Sleep(31 * time.Minute)
		assert.Subset(t, r.telegram.texts(), []string{"one", "two"})
	})
}
