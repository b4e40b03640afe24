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
	night.Git("init", "-q", "--bare", night.Path("origin"))
	night.Git("remote", "add", "origin", night.Path("origin"))
	night.Git("push", "-qu", "origin", "main")
	night.StartAt(nighttest.At("2027-03-01 12:00"))

	night.Veglia("run", "fixer")
	agent := night.NextAgent("Do not push.")
	agent.Do(nighttest.Bash("git commit --allow-empty -m Mend"), func() {
		night.Git("commit", "--allow-empty", "-qm", "Mend")
	})
	agent.Use(core.ToolCall{Notes: &core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed"}}}})
	agent.Done("Fixed.")
	night.WaitRuns("fixer", core.RunDone)
	report := night.Veglia("report", "--now")
	assert.Contains(t, report, "🟢")
	assert.Contains(t, report, "not pushed yet")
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
