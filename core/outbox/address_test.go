package outbox_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestTheNearestAddressWins(t *testing.T) {
	const jobs = "jobs: {quiet: {run: [ls]}, loud: {run: [ls], chat: -200}}\n"
	const group = "telegram: {token: \"1:secret-token\", owners: [1, 2], chat: -100}\n"
	withRig(t, group+discord+jobs, func(t *testing.T, r *rig) {
		r.start()
		r.post(core.Notice{Kind: core.MessageNotice, Job: "quiet"})
		r.post(core.Notice{Kind: core.MessageNotice, Job: "loud"})
		r.post(core.Notice{
			Kind: core.MessageNotice, Job: "loud", To: core.Address{Service: "telegram", Chat: "-300"},
		})
		r.post(reply("only here"))
		assert.Equal(t, []string{"telegram/-100", "telegram/-200", "telegram/-300", "telegram/1"},
			r.telegram.chatKeys())
		assert.Len(t, r.discord.calls(), 3)

		r.configure("telegram: {token: \"1:secret-token\", owners: [1, 2]}\n")
		r.post(agentMessage("to each owner"))
		assert.ElementsMatch(t, []string{"telegram/1", "telegram/2"}, r.telegram.chatKeys()[4:])
	})
}

func TestNoticesWaitForAChatsFirstOwner(t *testing.T) {
	withRig(t, "telegram: {token: \"1:secret-token\"}\n", func(t *testing.T, r *rig) {
		r.start()
		r.post(agentMessage("one"), agentMessage("two"))
		assert.Empty(t, r.telegram.tried())
		assert.Equal(t, "outbox.no_owner", read(r, r.Troubles)[0].ID)

		r.write(func(tx *core.Tx) {
			tx.PairedOwners().Put(core.Owner{Service: "telegram", User: "7"})
			tx.OnCommit(r.Wake)
		})
		assert.Equal(t, []string{"one", "two"}, r.telegram.texts())
		assert.Equal(t, "telegram/7", r.telegram.chatKeys()[0])
		assert.Empty(t, read(r, r.Troubles))
	})
}

func TestAChangeOfChatsStrandsNothingAndDoublesNothing(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.start()
		r.post(agentMessage("on the console"))
		r.stop()
		r.post(agentMessage("moved twice"), core.Notice{
			Kind: core.ReplyNotice, To: core.Address{Service: core.Console},
		})

		r.configure(oneOwner + discord)
		r.telegram.failWith("", errDown)
		r.start()
		r.configure(discord)
		r.start()
		assert.Equal(t, []string{"on the console"}, r.console.texts())
		assert.Equal(t, []string{"moved twice"}, r.discord.texts())
		assert.Zero(t, read(r, r.Backlog))
	})
}

func TestARemovedOwnerGetsNothingMore(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.start()
		r.ask("a", core.Ordinary)
		r.telegram.failWith("", errDown)
		r.post(agentMessage("private"))
		r.configure("telegram: {token: \"1:secret-token\", owners: [2]}\n")
		r.telegram.respondWith(nil)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"telegram/1", "telegram/2"}, r.telegram.chatKeys())
		assert.Empty(t, r.cards("a"))
	})
}

func TestOneDeadAddressDelaysNoOther(t *testing.T) {
	yaml := "telegram: {token: \"1:secret-token\", owners: [1, 2]}\n" + discord + mailer
	withRig(t, yaml, func(t *testing.T, r *rig) {
		r.discord.slowDown(time.Hour)
		r.mail.slowDown(time.Hour)
		r.telegram.respondWith(func(_ context.Context, envelope core.Envelope) error {
			if envelope.To.User == "1" {
				return &core.SendError{Err: errDown, Unreachable: core.Say("telegram.blocked")}
			}
			return nil
		})
		r.start()
		r.post(agentMessage("one"), agentMessage("two"))
		assert.Equal(t, []string{"telegram/2", "telegram/2"}, r.telegram.chatKeys())
		troubles := read(r, r.Troubles)
		require.Len(t, troubles, 1)
		assert.Contains(t, troubles[0].Error(), "telegram.blocked")

		r.discord.respondWith(nil)
		r.mail.respondWith(nil)
		r.telegram.respondWith(nil)
		time.Sleep(3 * time.Minute)
		assert.Zero(t, read(r, r.Backlog), "calls that hung were cut off and made again")
		assert.Empty(t, read(r, r.Troubles))
	})
}

func TestAMovedChatIsFollowedAndRemembered(t *testing.T) {
	withRig(t, "telegram: {token: \"1:secret-token\", owners: [1], chat: -100}\n", func(t *testing.T, r *rig) {
		r.start()
		r.ask("a", core.Ordinary)
		r.telegram.respondWith(func(_ context.Context, envelope core.Envelope) error {
			if envelope.To.Chat == "-100" {
				return &core.SendError{Err: errDown, MovedTo: "-1009"}
			}
			return nil
		})
		r.post(agentMessage("one"))
		r.restart()
		r.settle("a", core.Allowed)
		r.post(agentMessage("two"))
		assert.Equal(t, []string{"telegram/-100", "telegram/-1009", "telegram/-1009"}, r.telegram.chatKeys())
		assert.Len(t, r.telegram.tried(), 5, "the old id is tried once for a send and once for the edit")
	})
}

const mailer = "notifiers: {mail: {type: webhook, url: \"http://127.0.0.1:1/\", send: [message]}}\n"

func TestANotifierGetsACommandForEachButtonOfAChange(t *testing.T) {
	withRig(t, oneOwner+mailer, func(t *testing.T, r *rig) {
		r.start()
		message := lines("a change")
		message.Buttons = [][]core.Button{{
			{Label: "Merge", Press: core.Press{Verb: core.PressMerge, Target: "12", Detail: "abc"}},
			{Label: "Reply", Press: core.Press{Verb: core.PressReply, Target: "12"}},
		}}
		r.post(core.Notice{Kind: core.MessageNotice, Message: &message})
		require.Len(t, r.mail.calls(), 1)
		assert.Equal(t, "a change\n\nMerge: veglia changes merge 12 --revision abc", r.mail.notifications[0].Text)
	})
}

func TestANotifierGetsItsKindsAsTextAndHTML(t *testing.T) {
	withRig(t, oneOwner+mailer, func(t *testing.T, r *rig) {
		r.start()
		message := core.Message{
			Blocks: []core.Block{
				core.TextBlock(core.Heading, "a\r<b>\nBcc: x"), {},
				core.LineOf(
					core.Span{Text: "&", Style: core.Bold, URL: `https://x.example/"`},
					core.Span{Text: "j", URL: "javascript:1"},
				),
				core.TextBlock(core.Preformatted, "</pre>"),
			},
			Files: []core.File{{Name: "night.png"}},
		}
		r.post(core.Notice{Kind: core.AlertNotice})
		r.post(core.Notice{Kind: core.MessageNotice, Job: "fixer", Message: &message})
		require.Len(t, r.mail.calls(), 1)
		notification := r.mail.notifications[0]
		assert.Equal(t, "a <b>", notification.Title)
		assert.Equal(t, "fixer", notification.Job)
		assert.Len(t, notification.Files, 1)
		assert.Contains(t, notification.Text, "</pre>")
		assert.Contains(t, notification.HTML, "&lt;b&gt;<br>Bcc: x</h3>\n<br>\n"+
			`<div><a href="https://x.example/&#34;"><b>&amp;</b></a>j</div>`)
		assert.Contains(t, notification.HTML, "&lt;/pre&gt;</pre>")
	})
}
