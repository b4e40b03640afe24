package chat_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestATicketGoesFromTheChatToTheAgentAndBack(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/ticket", "After /ticket")
		n.owner.Tap(n.say("/ticket Mend the cart", "Which job"), "writer")
		card := n.Next("#1 writer · ticket · from you", "Mend the cart", "waits until you run that job")
		n.owner.Tap(card, "Comment")
		n.owner.Fill("In Firefox.")
		card = n.Next("You commented", "In Firefox.")

		n.owner.Tap(card, "Put on hold")
		card = n.WaitEdit(card, "No run works on it")
		assert.NotContains(t, card.Labels(), "Run now")
		n.owner.Tap(card, "Take off hold")
		card = n.WaitEdit(card, "You took it off hold")
		n.owner.Tap(card, "Labels")
		n.owner.Fill("UI, urgent")
		card = n.Next("ui, urgent")

		n.owner.Tap(card, "Run now")
		prompt := n.agent().work.Prompt
		assert.Contains(t, prompt, "\n## Ticket 1: Mend the cart\nLabels: ui, urgent\n")
		assert.Contains(t, prompt, "the owner commented on it:\nIn Firefox.")

		card = n.say("/ticket 1", "is at work now")
		n.owner.Tap(card, "Close")
		card = n.WaitEdit(card, "You closed it")
		n.owner.Tap(card, "Reopen")
		n.WaitEdit(card, "You reopened it")
		n.say("/ticket 9", "There is no task 9")
	})
}

func TestAReplyToATicketsCardIsAComment(t *testing.T) {
	n, server := inTelegram(t, "jobs: {fixer: {dir: app, prompt: Fix.}, backup: {dir: app, run: [make]}}")
	owner := server.User(telegramtest.OwnerID)
	n.say("/ticket backup Add the photos", "backup only runs commands")
	n.owner.Upload("/ticket The cart is empty\n"+strings.Repeat("Click. ", 120)+"The end.",
		core.File{Name: "cart.txt", Data: []byte("a trace")})
	card := n.Next("#1 fixer", "Files: cart.txt")
	assert.NotContains(t, card.Text, "The end.")
	n.owner.Tap(card, "Read all")
	n.Next("The end.")

	owner.Reply(card, "Only when logged in")
	card = n.Next("You commented", "Only when logged in")
	downloads, err := os.ReadDir(n.live.Current().FileDir())
	require.NoError(t, err)
	assert.Empty(t, downloads)

	n.owner.Tap(card, "Close")
	card = n.WaitEdit(card, "You closed it")
	owner.Reply(card, "Still broken")
	n.owner.Tap(n.Next("your comment was not added"), "Reopen")
	n.Next("You reopened it")

	_, path, _ := strings.Cut(n.run("fixer").work.Prompt, "until this run ends:\n- ")
	path, _, _ = strings.Cut(path, "\n")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "a trace", string(data))
}

func TestNotesAndAMailboxsExchangeAreShown(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/notes fixer", "fixer has left no notes")
		n.say("/mail onwer", "no mail to or from onwer", "Did you mean owner?")
		n.write(func(tx *core.Tx) {
			for i, details := range []string{"Read tax.go.", "Read cart.go."} {
				tx.Notes().Put(core.Notes{Run: core.RunID(i + 1), Job: "fixer", NoteParts: core.NoteParts{
					Details: details, Fixed: []core.Fix{{Symptom: "No VAT", Cause: "Rounding"}},
				}})
			}
			tx.AddMail(core.Mail{From: "owner", To: "desk", Text: "Which port?", Taken: n.clock.Now()})
			tx.AddMail(core.Mail{From: "other", To: "owner", Text: "Unrelated", Taken: n.clock.Now()})
			tx.AddMail(core.Mail{From: "desk", To: "fixer", Text: "8080"})
		})
		notes := n.say("/notes fixer", "Notes of fixer · run 2", "Cause: Rounding", "Read cart.go.")
		n.owner.Tap(notes, "Earlier notes")
		assert.Empty(t, n.Next("Read tax.go.").Labels())

		exchange := n.say("/mail Desk", "owner → desk")
		assert.Regexp(t, `(?s)Which port\?.*desk → fixer.*not read yet.*8080`, exchange.Text)
		assert.NotContains(t, exchange.Text, "Unrelated")
	})
}
