package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestAJobFiresAsksAndIsReported(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`
jobs:
  fixer: {schedule: "daily 02:00", agent: fake, dir: app, prompt: Fix the oldest bug.}`)
	night.StartAt(nighttest.At("2027-03-01 23:00"))

	night.SetClock(nighttest.At("2027-03-02 02:00"))
	agent := night.NextAgent("Fix the oldest bug.")
	assert.True(t, agent.Try(nighttest.Bash("git log --oneline | head")).Wait().Allowed)

	answer := agent.Try(nighttest.Bash("make test"))
	card := chat.WaitMessage("fixer", "make test")
	assert.False(t, answer.IsReady())
	chat.Owner().Tap(card, "Allow")
	assert.True(t, answer.Wait().Allowed)
	assert.Empty(t, chat.WaitEdit(card, "Allowed").Buttons)

	answer = agent.Try(nighttest.Bash("npm install"))
	night.PassTime(night.WaitPending(1)[0].Deadline, "the refusal", answer.IsReady)
	refusal := answer.Wait()
	assert.False(t, refusal.Allowed)
	assert.Contains(t, refusal.Message, "unattended")

	agent.Spend(1.25)
	agent.Done("Fixed the login form.")
	require.InDelta(t, 1.25, float64(night.WaitRuns("fixer", core.RunDone)[0].Cost), 0.001)

	night.SetClock(nighttest.At("2027-03-02 07:30"))
	chat.WaitMessage("Skipped: nobody there to answer", "npm install", "Fixed the login form.", "$1.25")
}

func TestTheBuiltProgramRunsCommandsOnlyAfterATap(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`
jobs:
  release:
    dir: app
    run: [touch built, ask: touch deployed]`)
	night.Start()

	chat.Owner().Type("/run release")
	card := chat.WaitMessage("touch deployed")
	assert.FileExists(t, night.Path("app/built"))
	assert.NoFileExists(t, night.Path("app/deployed"))

	chat.Owner().Tap(card, "Allow")
	night.WaitRuns("release", core.RunDone)
	assert.FileExists(t, night.Path("app/deployed"))
}
