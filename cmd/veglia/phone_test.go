package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestFromAPairedBotToANewJobATrialAWordAnEditAndItsUndo(t *testing.T) {
	t.Parallel()
	inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
		withoutOwners := regexp.MustCompile(`  owners: .*\n`).ReplaceAllString(chat.YAML(), "")
		night := nighttest.New(t, "# My crew.\n"+withoutOwners+fixerJob)
		night.Start()
		chat.WaitListening()
		owner, bot := chat.Owner(), chat.Base()
		owner.Type("/pair " + nighttest.JSON[api.Invitation](night, "pair").Code)
		bot.Next("/help")
		original := night.ReadFile("config.yaml")

		owner.Type("/new")
		questions := bot.Next("What should it do?")
		owner.Tap(questions, "Something else")
		owner.Fill("Tidy the README.")
		questions = bot.Next("In which folder?", night.App)
		owner.Tap(questions, "1. app")
		owner.Tap(bot.WaitEdit(questions, "What becomes of its changes?"), "Wait for me")
		owner.Tap(bot.WaitEdit(questions, "When should it run?"), "Saturday")
		card := bot.Next("New job app", "land: review", "Nothing changes until you confirm.")
		assert.Equal(t, original, night.ReadFile("config.yaml"))
		owner.Tap(card, "Add the job")

		owner.Tap(bot.WaitEdit(card, "Next run:"), "Trial run")
		agent := night.NextAgent("Tidy the README.")
		owner.Type("/tell app Keep the title.")
		assert.Contains(t, agent.Hear(), "Keep the title.")
		bot.WaitMessage("app heard your message")
		agent.Done("It was tidy.")
		bot.WaitMessage("It was tidy.")

		withJob := night.ReadFile("config.yaml")
		require.Contains(t, withJob, "# My crew.\n")
		owner.Type("/edit app schedule sun 03:00")
		card = bot.WaitMessage("app: schedule", "Saved by", "Next run:")
		assert.Equal(t, strings.Replace(withJob, "sat 02:00", "sun 03:00", 1), night.ReadFile("config.yaml"))
		owner.Type("/job app")
		bot.WaitMessage("sun 03:00", "Last runs", "each change waits for your button")

		owner.Tap(card, "Undo")
		bot.WaitEdit(card, "Undone by")
		assert.Equal(t, withJob, night.ReadFile("config.yaml"))
		assert.Equal(t, time.Saturday, nighttest.JSON[api.JobDetails](night, "jobs", "show", "app").Next.Weekday())
	})
}
