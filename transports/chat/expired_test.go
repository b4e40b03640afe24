package chat_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// neverAsks has every request expire at once.
const neverAsks = `
approval_timeout: 0
jobs: {fixer: {dir: app, prompt: Fix a bug., deny: ["Bash(npm run test:live)"]}}
`

// refuse has a run of fixer ask for some actions in vain, and gives the report on it.
func (n *night) refuse(actions ...core.Action) transporttest.Message {
	fixer := n.schedule("fixer")
	for _, action := range actions {
		require.False(n.t, receive(n.t, fixer.asks(action)).Allowed)
	}
	n.finish(fixer)
	apitest.Call(n.t, n.api, api.WriteReport, api.None{})
	return n.Next("nobody there to answer")
}

func (n *night) finish(working *agent) {
	working.finishes("Done.")
	n.eventually(func() bool { return n.status().Running == 0 })
}

func command(line string) core.Action { return core.Action{Tool: core.ToolBash, Command: line} }

func TestWhatTheReportGrantsPassesTheNextNight(t *testing.T) {
	inEveryChat(t, neverAsks, func(t *testing.T, n *night) {
		n.refuse(command("npm run test:unit"))
		report := n.refuse(command("make docs"), command("npm run test:cart"))
		assert.Contains(t, report.Text, "one rule would cover 2 refused actions")

		n.tap(report, "1. Always for this job")
		n.Next("From now on, fixer may do this without asking: Bash: make docs")
		n.tap(report, "4. Add this rule")
		n.Next("without asking: Bash(npm run test:*)")
		report = n.WaitEdit(report, "rule added")
		assert.NotContains(t, report.Labels(), "2. Always for this job")

		fixer := n.schedule("fixer")
		for line, want := range map[string]bool{
			"make docs": true, "npm run test:unit": true, "npm run test:other": true,
			"make all": false, "npm run test:live": false, "npm run build": false,
		} {
			assert.Equal(t, want, receive(t, fixer.wants(line)).Allowed, line)
		}
	})
}

func TestOneButtonAllowsAndContinuesSeveralRequests(t *testing.T) {
	inEveryChat(t, neverAsks, func(t *testing.T, n *night) {
		n.tap(n.refuse(command("make a"), command("make b")), "3. Allow all and continue")
		resumed := n.agent()
		assert.Equal(t, "conversation", resumed.work.Session)
		assert.True(t, receive(t, resumed.wants("make b")).Allowed)
		assert.True(t, receive(t, resumed.wants("make a")).Allowed)
		assert.False(t, receive(t, resumed.wants("make a")).Allowed)

		n.clock.Set(n.clock.Now().Add(5 * time.Minute))
		resumed.finishes("Both are made.")
		n.Next("Both are made.", "work 5 min")
	})
}

func TestAnExpiredQuestionTakesTicksAndWords(t *testing.T) {
	n, server := inTelegram(t, neverAsks)
	report := n.refuse(core.Action{Tool: core.ToolQuestion, Questions: []core.Question{
		{Text: "Which?", Multiple: true, Options: []core.Option{{Label: "SQLite"}, {Label: "Postgres"}}},
		{Text: "When?", Options: []core.Option{{Label: "Now"}}},
	}})
	n.tap(report, "1. Answer")
	card := n.Next("Which?", "You can still answer")
	assert.NotContains(t, card.Labels(), "Skip")
	n.tap(card, "2. Postgres")
	n.tap(card, "Done")
	card = n.WaitEdit(card, "2 of 2")
	server.User(telegramtest.OwnerID).Reply(card, "After the release")
	assert.Empty(t, n.WaitEdit(card, "The conversation goes on in run 2").Labels())

	resumed := n.agent()
	assert.Equal(t, "conversation", resumed.work.Session)
	assert.Regexp(t, `(?s)> Which\?.*> Postgres.*> When\?.*> After the release`, resumed.work.Prompt)
}
