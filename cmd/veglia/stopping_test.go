//go:build unix

package main

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// stubbornChild ignores SIGTERM, and leaves its session where the system has the command for that.
const stubbornChild = `$(command -v setsid) sh -c 'trap "" TERM HUP; echo $$ > stubborn.pid; exec sleep 600'`

// stubbornJobs has a job that orphans such a child, and then asks.
var stubbornJobs = fixerJob + fmt.Sprintf("  release: {run: [%q, ask: touch deployed]}\n",
	"("+stubbornChild+" >/dev/null 2>&1 &)")

// runStubborn starts that job, and gives a way to see whether its child is gone.
func runStubborn(t *testing.T, night *nighttest.Night) (isGone func() bool) {
	night.Veglia("run", "release")
	night.Eventually("the child", func() bool { return strings.HasSuffix(night.ReadFile("stubborn.pid"), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(night.ReadFile("stubborn.pid")))
	require.NoError(t, err)
	isGone = func() bool { return syscall.Kill(pid, 0) != nil }
	require.False(t, isGone())
	return isGone
}

func TestStoppedIsSaidOnlyOnceTheProcessesAreGone(t *testing.T) {
	t.Parallel()
	for command, confirmation := range map[string]string{"/stop": "Stopped release", "/stopall": "No process is left"} {
		t.Run(command[1:], func(t *testing.T) {
			t.Parallel()
			chat := telegramtest.New(t)
			night := nighttest.New(t, chat.YAML()+stubbornJobs)
			night.Start()
			isGone := runStubborn(t, night)
			card := chat.WaitMessage("touch deployed")

			chat.Owner().Type(command)
			chat.WaitMessage(confirmation)
			assert.True(t, isGone())
			assert.Equal(t, []core.RunStatus{core.RunStopped}, night.Statuses("release"))
			assert.Equal(t, command == "/stopall", night.Status().Paused)
			assert.Empty(t, chat.WaitEdit(card, "Closed").Buttons)
		})
	}
}

func TestNoNumberOfTapsOrRepliesDelaysAStop(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	chat.LimitRates(true)
	night := nighttest.New(t, chat.YAML()+fixerJob)
	night.Start()
	agent := runFixer(night)
	agent.Try(nighttest.Bash("make test"))
	card := chat.WaitMessage("make test")
	const flood = 60
	for range flood {
		chat.Owner().Tap(card, "Allow")
		chat.Owner().Type("/jobs")
	}
	chat.Owner().Type("/stop")
	agent.WaitGone()
	night.WaitRuns("fixer", core.RunStopped)
	assert.Less(t, len(chat.Messages()), flood, "the replies are still queued")
}

func TestKillNineLeavesNoProcessAndNoMisleadingButton(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+stubbornJobs)
	night.Start()
	isGone := runStubborn(t, night)
	card := chat.WaitMessage("touch deployed")
	night.Eventually("the card to be recorded", func() bool { return night.Status().Outbox == 0 })

	night.Daemon().Kill()
	night.Eventually("the child to go, with no daemon running", isGone)
	tap := chat.Owner().Tap(card, "Allow")

	night.Start()
	assert.Contains(t, chat.WaitAnswer(tap), "not done")
	assert.Empty(t, chat.WaitEdit(card, "not done").Buttons)
	chat.WaitMessage("release", "interrupted")
	assert.Equal(t, []core.RunStatus{core.RunInterrupted}, night.Statuses("release"))
	assert.NoFileExists(t, night.Path("deployed"))
}

func TestAGracefulStopEndsAllAndTheNextDaemonResumesTheAgent(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+stubbornJobs)
	night.Start()
	agent := runFixer(night)
	answer := agent.Try(nighttest.Bash("make migrate"))
	night.Veglia("approve", string(night.WaitPending(1)[0].ID))
	require.True(t, answer.Wait().Allowed)
	isGone := runStubborn(t, night)

	assert.Zero(t, night.Daemon().Stop())
	assert.True(t, isGone())
	output, status := night.Try("status")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "veglia serve")

	night.Start()
	resumed := night.NextAgent("make migrate")
	assert.NotEmpty(t, resumed.Session)
	resumed.Done("Checked the migration.")
	night.WaitRuns("fixer", core.RunInterrupted, core.RunDone)
	assert.Equal(t, []core.RunStatus{core.RunInterrupted}, night.Statuses("release"))
}

func TestAPauseLetsWorkGoOnAndOutlastsAKill(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, fixerJob+"  backup: {schedule: daily 02:00, run: [touch copied]}")
	night.StartAt(nighttest.At("2024-03-01 23:00"))
	agent := runFixer(night)
	night.Veglia("pause")
	assert.True(t, agent.Try(nighttest.Bash("ls")).Wait().Allowed)
	agent.Done("Looked around.")
	night.WaitRuns("fixer", core.RunDone)
	night.Daemon().Kill()

	night.StartAt(nighttest.At("2024-03-02 02:00"))
	assert.Contains(t, night.WaitRuns("backup", core.RunSkipped)[0].Reason, "paused")
	output, status := night.Try("run", "backup")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "Resume")
	assert.NoFileExists(t, night.Path("copied"))

	night.Veglia("resume")
	night.SetClock(nighttest.At("2024-03-03 02:00"))
	night.WaitRuns("backup", core.RunSkipped, core.RunDone)
}

func TestAPausedJobThatLeftTheConfigCanBeResumed(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fixerJob)
	night.Start()
	chat.Owner().Type("/pause fixer")
	paused := chat.Next("fixer is paused")
	night.Configure(chat.YAML())
	chat.Next("No longer in the config", "fixer")

	chat.Owner().Tap(paused, "Resume")
	assert.Contains(t, chat.Next().Text, "The pause of fixer has ended")
	assert.Empty(t, night.Status().PausedJobs)
}
