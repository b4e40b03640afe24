package discord_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestAnInteractionThatNobodyAnswersIsAcknowledgedInTime(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.deliver(channel, transporttest.Card("May I?", "r1"))
	command, tap := f.Stranger().Type("/run @everyone"), f.owner.Tap(f.Next(), "Allow")

	assert.Equal(t, "/run @everyone", f.WaitAnswer(command))
	assert.Empty(t, f.WaitAnswer(tap))
	assert.Empty(t, f.Unanswered())

	receiver.NextInput()
	late := receiver.NextInput()
	require.NoError(t, f.transport.Respond(t.Context(), late, core.Response{Toast: "Allowed"}))
	assert.Equal(t, "Allowed", f.WaitAnswer(tap))
	assert.ErrorContains(t, f.transport.Respond(t.Context(), late, core.Response{Form: &core.Form{}}), "too late")

	for _, fault := range []transporttest.Fault{transporttest.DropBefore, transporttest.ErrorPage} {
		f.Fail(transporttest.Answer, fault)
		err := f.transport.Respond(t.Context(), late, core.Response{Toast: "again"})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), discordtest.InteractionSecret)
	}
}

func TestAnAnswerSurvivesABriefFailureAndExpiryIsNoError(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	command := f.owner.Type("/status")
	f.Fail(transporttest.Answer, transporttest.ServerError, transporttest.DropAfter)
	require.NoError(t, f.transport.Respond(t.Context(), receiver.NextInput(), core.Response{}))
	assert.Equal(t, "/status", f.WaitAnswer(command))

	expired := f.owner.Type("/status")
	f.AgeInteractions()
	require.NoError(t, f.transport.Respond(t.Context(), receiver.NextInput(), core.Response{}))
	assert.Equal(t, []string{expired.ID}, f.Unanswered())
}

func TestJobNamesAreCompleted(t *testing.T) {
	f := setUp(t)
	f.listen()
	assert.Equal(t, []string{"fixer", "finance"}, f.owner.Complete("run", "fi"))
	assert.Equal(t, []string{"release"}, f.owner.Complete("ask", "r"))
	assert.Empty(t, f.owner.Complete("run", "x"))
}

func TestArgumentsInBracketsMayBeLeftOut(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	receiver.SetMenu([]core.MenuItem{
		{Name: "stop", Description: "Stop a run", Arguments: "[number or job]", Completes: true},
		{Name: "deny", Description: "Deny", Arguments: "id [reason]"},
	})
	f.deliver(channel, transporttest.Text("hello"))
	f.WaitMenu("Stop a run")
	// In a server's channel, only a slash command reaches the bot.
	for _, line := range []string{"/stop", "/stop 7", "/deny r1 not today"} {
		f.owner.In(discordtest.ChannelID).Type(line)
		input := receiver.NextInput()
		assert.Equal(t, line, strings.TrimSpace("/"+input.Command+" "+input.Text))
	}
}

func TestInAServersChannel(t *testing.T) {
	f := setUp(t)
	receiver, sent := f.listen(), f.deliver(channel, transporttest.Card("May I?", "r1"))
	f.owner.In(discordtest.ChannelID).Type("/run fixer")
	f.owner.Tap(f.Next(), "Allow")

	run := receiver.NextInput()
	assert.Equal(t, []string{"run", "fixer"}, []string{run.Command, run.Text})
	assert.Equal(t, core.Sender{ID: discordtest.OwnerID, Name: "User " + discordtest.OwnerID}, run.Sender)
	assert.Equal(t, channel, run.From)
	assert.Equal(t, &sent, receiver.NextInput().About)
}

func TestADirectReplyIsReceivedAndTheBotsOwnMessageIsNot(t *testing.T) {
	f := setUp(t)
	receiver, sent := f.listen(), f.deliver(direct, transporttest.Text("/stopall"))
	f.Push("INTERACTION_CREATE", map[string]string{"type": "new"})
	f.Push("SOMETHING_NEW", nil)
	f.owner.Reply(f.Next(), "go on")

	reply := receiver.NextInput()
	assert.Equal(t, "go on", reply.Text)
	assert.Equal(t, &sent, reply.About)
}

func TestACommandFromWhereTheBotIsNotIsAnsweredInItsOwnDirectChannel(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	for _, place := range []string{discordtest.FriendsChannelID, discordtest.ForeignChannelID} {
		// An app may still show the commands that an earlier release registered.
		f.owner.In(place).Type("/status")
		input := receiver.NextInput()
		assert.Equal(t, direct, input.From)
		require.NoError(t, f.transport.Respond(t.Context(), input, core.Response{}))
		require.NoError(t, f.send(direct, transporttest.Card("May I?", "r1")))
	}
	assert.False(t, f.OffersWithoutBot())
}
