package main

import (
	"testing"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// fixerJob is a config with one job, whose agent the test controls.
const fixerJob = "\njobs:\n  fixer: {agent: fake, dir: app, prompt: Fix it.}\n"

// runFixer starts that job from the command line.
func runFixer(night *nighttest.Night) *nighttest.Agent {
	night.Veglia("run", "fixer")
	return night.NextAgent("Fix it.")
}

// inEachChat runs a scenario in Telegram and in Discord.
func inEachChat(t *testing.T, play func(*testing.T, transporttest.Fake)) {
	t.Run("telegram", func(t *testing.T) {
		t.Parallel()
		play(t, telegramtest.New(t))
	})
	t.Run("discord", func(t *testing.T) {
		t.Parallel()
		play(t, discordtest.New(t))
	})
}
