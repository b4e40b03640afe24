//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestAMissingPromptFileFailsItsJobUntilItIsSaved(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `
jobs:
  fixer: {agent: fake, dir: app, prompt_file: prompts/fix.md}
  backup: {run: [touch copied]}`)
	output, status := night.Try("check")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "fix.md does not exist")

	night.Start()
	assert.Contains(t, night.Veglia("status"), "config.yaml:3: prompt_file")
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)
	night.Veglia("run", "fixer")
	assert.Contains(t, night.WaitRuns("fixer", core.RunFailed)[0].Reason, "fix.md does not exist")

	night.WriteFile("prompts/fix.md", "Fix it.")
	night.WaitUntroubled()
	runFixer(night).Done("Mended.")
	night.WaitRuns("fixer", core.RunFailed, core.RunDone)
}

func TestNoModelIsStartedWithoutTheBrief(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "brief: rules.md\n"+fixerJob+"  backup: {run: [touch copied]}")
	night.Start()
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)
	night.Veglia("run", "fixer")
	assert.Contains(t, night.WaitRuns("fixer", core.RunFailed)[0].Reason, "rules.md does not exist")
}

func TestTheOwnerIsToldOfRemovedJobsOnce(t *testing.T) {
	t.Parallel()
	const told = "No longer in the config"
	chat := telegramtest.New(t)
	withJobs := func(names ...string) string {
		const job = ": {schedule: 2999-01-01 09:00, run: ls}\n"
		return chat.YAML() + "jobs:\n  " + strings.Join(names, job+"  ") + job
	}
	night := nighttest.New(t, withJobs("backup", "mirror", "lint"))
	// A run is done only after a whole pass of the engine, which notes each job's schedule.
	awaitPass := func(statuses ...core.RunStatus) {
		night.Veglia("run", "backup")
		night.WaitRuns("backup", statuses...)
	}
	restartWith := func(names ...string) {
		require.NoError(t, night.Daemon().Signal(syscall.SIGTERM))
		require.Zero(t, night.Daemon().Wait())
		night.Configure(withJobs(names...))
		night.Start()
	}
	night.Start()
	awaitPass(core.RunDone)

	night.Configure(withJobs("backup", "Lint"))
	require.NoError(t, night.Daemon().Signal(syscall.SIGHUP))
	chat.WaitMessage(told, ": mirror.")
	awaitPass(core.RunDone, core.RunDone)

	restartWith("backup")
	assert.NotContains(t, chat.WaitMessage(told, "lint").Text, "mirror")
	assert.Contains(t, night.Veglia("report", "--now"), "🟢", "to remove a job is no failure")
}

func TestTheOwnerIsToldOfAWarningOnce(t *testing.T) {
	t.Parallel()
	const job = "  tidy:\n    agent: fake\n    prompt: Strip stray # marks\n"
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+"jobs:\n"+job)
	night.Start()
	chat.Next("may not work as meant", "Strip stray # marks")

	night.Configure(chat.YAML() + "jobs:\n  backup: {run: ls, dir: unplugged}\n" + job)
	assert.NotContains(t, chat.Next("may not work as meant", "unplugged").Text, "Strip stray")
	assert.Empty(t, night.Status().Troubles)
}

func TestAGrantOfSeveralRulesIsRefused(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, fixerJob)
	night.Start()
	output, status := night.Try("grants", "add", "fixer", "Bash(make:*), Bash(ls:*)")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "one rule at a time")
}

func TestAQueuedRunGetsAPromptThatIsSavedWhileItWaits(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "max_parallel: 1\n"+fixerJob+"  late: {agent: fake, dir: app, prompt_file: late.md}")
	night.Start()
	first := runFixer(night)
	night.Veglia("run", "late")
	night.WaitRuns("late", core.RunQueued)

	night.WriteFile("late.md", "Mend the cart.")
	night.WaitUntroubled()
	first.Done("Fixed.")
	night.NextAgent("Mend the cart.").Done("Mended.")
	night.WaitRuns("late", core.RunDone)
}
