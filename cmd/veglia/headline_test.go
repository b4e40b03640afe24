package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestTheCommitPresetsGoodNightIsGreen(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	written := withoutConfig(t)
	written.Veglia("init", "-y", "--chat", "none", "--dir", night.App, "--preset", "commit", "--no-sandbox")
	_, promptAndRules, found := strings.Cut(written.ReadFile("config.yaml"), "\n    prompt:")
	require.True(t, found)
	night.Configure(`
report: {prose: off}
jobs:
  fixer:
    agent: fake
    dir: app
    prompt:` + promptAndRules)
	night.AddOrigin()
	night.StartAt(nighttest.At("2027-03-01 12:00"))

	night.Veglia("run", "fixer")
	agent := night.NextAgent("Do not push.")
	commitAs(t, night, agent, "fix.txt", "Mend")
	agent.Use(core.ToolCall{Notes: &core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed"}}}})
	agent.Done("Fixed.")
	night.WaitRuns("fixer", core.RunDone)
	report := night.Veglia("report", "--now")
	assert.Contains(t, report, "🟢")
	assert.Contains(t, report, "change 1 for main: merged")
	assert.Equal(t, "Mend\nBegin", night.Git("log", "--format=%s"))
	assert.Equal(t, "Begin", night.OriginGit("log", "--format=%s"))
}

func TestAChatThatCanBeNeitherReadNorWrittenIsOneProblem(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	chat.SetOutage(true)
	night := nighttest.New(t, chat.YAML()+"\nreport: {prose: off}"+releaseAndBackup)
	start := nighttest.At("2024-03-01 12:00")
	night.StartAt(start)
	night.Veglia("run", "backup")
	night.PassTime(start, "the status to say that the chat is unread, unreachable and failing to send", func() bool {
		return len(night.Status().Troubles) == 3
	})
	assert.Contains(t, night.Veglia("report", "--now"), ": 1 problem.")
}
