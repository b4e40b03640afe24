package main

import (
	"testing"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// puppetFixer is a config with one job, whose runs the test plays.
const puppetFixer = "\njobs:\n  fixer: {agent: puppet, dir: app, prompt: Fix it.}\n"

// runFixer starts that job from the command line.
func runFixer(night *nighttest.Night) *nighttest.Agent {
	night.Veglia("run", "fixer")
	return night.NextAgent("Fix it.")
}

// inEachChat plays a scenario in Telegram and in Discord.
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
