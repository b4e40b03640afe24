package chat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestATellSaysWhatItWaitsForAndThenThatItWasHeard(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/tell fixer", "and then your message")
		n.say("/tell fixer hello", "has no run at work")
		started := n.say("/run fixer", "fixer is starting")
		fixer := n.agent()

		n.owner.Tap(started, "Tell")
		n.owner.Fill("leave the tests alone")
		receipt := n.WaitMessage("one more turn", "leave the tests alone")
		fixer.finishes("Fixed.")
		assert.Contains(t, n.agent().work.Prompt, "leave the tests alone")
		fixer.finishes("I left them.")
		n.WaitEdit(receipt, "fixer heard your message")
		n.WaitMessage("Fixed.", "I left them.")
	})
}

func TestAnUnheardTellIsSentWithATap(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		receipt := n.say("/tell fixer: leave the tests alone", "on its way")
		fixer.fails("It broke.")

		n.tap(n.WaitMessage("ended before your message", "You wrote"), "Send it now")
		assert.Contains(t, n.agent().work.Prompt, "leave the tests alone")
		assert.Empty(t, n.WaitEdit(receipt, "began run 2").Labels())
	})
}

func TestAReplyToATeamsMessageGoesToTheStepAtWork(t *testing.T) {
	n, server := inTelegram(t, "jobs: {team: {dir: app, steps: [{prompt: Plan.}, {prompt: Build.}]}}")
	owner := server.User(telegramtest.OwnerID)
	started := n.say("/run team", "team is starting")
	n.agent().finishes("Planned.")
	build := n.agent()

	owner.Reply(started, "use the old parser")
	n.WaitMessage("on its way to team, run 2", "one more turn")
	build.finishes("Built.")
	n.agent().finishes("With the old parser.")
	n.WaitMessage("With the old parser.")

	owner.Reply(started, "thanks")
	assert.Contains(t, n.agent().work.Prompt, "# Your task\n\nthanks")
}

func TestWatchFollowsAScheduledRun(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/watch", "No run is at work")
		fixer := n.schedule("fixer")
		progress := n.say("/watch", "fixer · running")
		assert.Equal(t, []string{"Stop", "Tell"}, progress.Labels())

		<-fixer.asks(core.Action{Tool: core.ToolRead, Paths: []string{"plan.txt"}})
		n.WaitEdit(progress, "plan.txt")
		fixer.finishes("Fixed the total.")
		n.tap(n.WaitEdit(progress, "fixer · done"), "Result")
		n.WaitMessage("Fixed the total.")
	})
}
