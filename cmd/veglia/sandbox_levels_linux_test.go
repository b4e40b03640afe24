package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

const agentAndCommandJobs = `
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix it.}
  backup: {dir: app, run: ["true"]}`

func TestWithNoSandboxAnAgentJobWaitsForTheOwnersWord(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+"sandbox: on"+agentAndCommandJobs)
	sandboxtest.LowerLevel(t, core.LevelNone)
	const warning = "no sandbox, so these jobs will not start: fixer."
	assert.Contains(t, night.Veglia("check"), warning)
	found, ok := diagnose(t, night)
	assert.False(t, ok)
	for _, part := range []string{warning, "Linux 5.19", "write sandbox: off"} {
		assert.Contains(t, found["sandbox failed"], part)
	}

	night.Start()
	chat.WaitMessage(warning)
	assert.Equal(t, core.LevelNone, nighttest.JSON[api.Status](night, "status").Sandbox.Level)
	assert.Contains(t, night.Veglia("status"), warning)
	night.Veglia("run", "fixer")
	assert.Contains(t, night.WaitRuns("fixer", core.RunFailed)[0].Reason, "write sandbox: off")
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)
	assert.Contains(t, night.Veglia("report", "--now"), "This machine has no sandbox")

	night.Configure(chat.YAML() + "sandbox: off" + agentAndCommandJobs)
	night.WaitUntroubled()
	assert.Contains(t, night.Veglia("status"), "Sandbox: off")
	assert.NotContains(t, night.Veglia("check"), "sandbox")
	night.Veglia("run", "fixer")
	night.NextAgent("fixer")
}

func TestTheFilesLevelIsNeverSilent(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+"sandbox: on"+agentAndCommandJobs)
	sandboxtest.LowerLevel(t, core.LevelFiles)
	const level = "Sandbox: files only."
	assert.Contains(t, night.Veglia("check"), level)
	night.Start()
	chat.WaitMessage(level)
	status := nighttest.JSON[api.Status](night, "status")
	assert.Equal(t, core.LevelFiles, status.Sandbox.Level)
	assert.Contains(t, status.Sandbox.Problem, "full sandbox")
	assert.Empty(t, status.Troubles)
	assert.Contains(t, night.Veglia("status"), level)
	chat.Owner().Type("/status")
	assert.Contains(t, chat.WaitMessage("veglia doctor says how").Text, level)
	found, _ := diagnose(t, night)
	assert.Equal(t, 1, strings.Count(found["sandbox warning"], status.Sandbox.Problem), found)
}

func TestTheReportSaysOnceThatAWorkerHasOnlyTheFilesLevel(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office")
	home := fleet.Daemon(longLease, `sandbox: on
report: {prose: off}
jobs:
  fixer: {host: office, agent: fake, dir: app, prompt: Fix it.}
  backup: {host: office, dir: app, run: ["true"]}`)
	home.Start()
	sandboxtest.LowerLevel(t, core.LevelFiles)
	office := fleet.Worker("office", "sandbox: on")
	notices := func() int { return strings.Count(home.Veglia("journal"), "Sandbox: files only.") }

	home.Veglia("run", "backup")
	home.WaitRuns("backup", core.RunDone)
	assert.Zero(t, notices(), "that run needed no sandbox")
	var done []core.RunStatus
	for range 2 {
		home.Veglia("run", "fixer")
		office.NextAgent("Fix it.").Done("Fixed.")
		done = append(done, core.RunDone)
		home.WaitRuns("fixer", done...)
		home.Eventually("the notice", func() bool { return notices() > 0 })
	}
	assert.Equal(t, 1, notices())
	assert.Regexp(t, "office.*Sandbox: files only.", home.Veglia("report", "--now"))
}

func TestDoctorGivesTheLevelOfTheDaemonAndNotOfItsShell(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull)
	night := nighttest.New(t, "sandbox: on"+agentAndCommandJobs)
	started := make(chan struct{})
	go func() {
		sandboxtest.LowerLevel(t, core.LevelNone)
		night.Start()
		close(started)
		<-t.Context().Done()
	}()
	<-started
	found, _ := diagnose(t, night)
	assert.Empty(t, found["sandbox ok"])
	assert.Contains(t, found["sandbox failed"], "these jobs will not start: fixer")
}

func TestTheSelfTestLeavesNoProcess(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	night := nighttest.New(t, "sandbox: on"+agentAndCommandJobs)
	daemon := night.Start()
	assert.Equal(t, sandboxtest.Level(t), night.Status().Sandbox.Level)
	children, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", daemon.PID()))
	require.NoError(t, err)
	require.NotEmpty(t, children)
	for _, list := range children {
		// A thread may have ended meanwhile.
		pids, _ := os.ReadFile(list)
		assert.Empty(t, string(pids))
	}
}
