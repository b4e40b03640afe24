//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestASavedConfigIsReloadedAndABadOneIsReported(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	const backup = "jobs:\n  backup: {run: [touch copied]}\n"
	night := nighttest.New(t, chat.YAML()+backup)
	night.Start()
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone)

	night.Configure(chat.YAML() + backup + "  mirror: {schedul: daily 02:00, run: [touch mirrored]}")
	chat.WaitMessage("old one stays in force", "config.yaml:7", "schedule")
	assert.Contains(t, night.Veglia("status"), "schedul")
	night.Veglia("run", "backup")
	night.WaitRuns("backup", core.RunDone, core.RunDone)

	night.Configure(chat.YAML() + backup + "  mirror: {schedule: daily 02:00, run: [touch mirrored]}")
	night.WaitUntroubled()
	assert.Len(t, nighttest.JSON[[]api.Job](night, "jobs"), 2)
}

func TestACorrectedTokenConnectsAtSIGHUPAndTheOpenCardArrives(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, strings.Replace(chat.YAML(), telegramtest.Token, "${BOT_TOKEN}", 1)+fixerJob)
	night.WriteFile("secrets.env", "BOT_TOKEN=4242:mistyped-secret\n")
	night.StartAt(time.Now())
	night.Veglia("run", "fixer")
	night.PassChatWait("fixer")
	answer := night.NextAgent("fixer").Try(nighttest.Bash("make deploy"))
	night.Eventually("the card to be refused", func() bool {
		return strings.Contains(strings.Join(night.Status().Troubles, "\n"), "cannot be reached")
	})

	night.WriteFile("secrets.env", "BOT_TOKEN="+telegramtest.Token+"\n")
	require.NoError(t, night.Daemon().Signal(syscall.SIGHUP))
	chat.Owner().Tap(chat.WaitMessage("make deploy"), "Allow")
	assert.True(t, answer.Wait().Allowed)
	night.WaitUntroubled()
}

func TestASecondDaemonIsRefusedAndHarmsNothing(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, fixerJob)
	night.Start()
	agent := runFixer(night)

	output, status := night.Try("serve")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "already running with the config "+night.Path("config.yaml"))
	night.WriteFile("other.yaml", night.ReadFile("config.yaml"))
	output, _ = night.Try("serve", "--config", night.Path("other.yaml"))
	assert.Contains(t, output, "already running on "+night.Path("data"))
	agent.Done("Still here.")
	night.WaitRuns("fixer", core.RunDone)
}

func TestTheDataFolderAndTheSocketArePrivate(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	require.NoError(t, os.Mkdir(night.Path("data"), 0o777))
	require.NoError(t, os.Chmod(night.Path("data"), 0o777))
	night.Start()

	cfg, err := config.Load(night.Path("config.yaml"), bundled.Types(), config.Options{})
	require.NoError(t, err)
	for path, mode := range map[string]fs.FileMode{cfg.DataDir: 0o700, cfg.SocketPath(): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), path)
	}
}

func TestARunMaySendMailButIsRefusedTheOwnersCommands(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	night.WriteFile("step.sh", fmt.Sprintf(`veglia() { %q "$@"; echo "$1: $?"; }
veglia approve "$(cat request)"
veglia grants add fixer Bash
veglia pair
veglia pause
veglia mail send --from owner box forged
veglia mail send box 'the build is green'
`, nighttest.Binary(t)))
	night.Configure(fixerJob + "  build: {run: [sh step.sh > said 2>&1]}")
	night.Start()
	runFixer(night).Try(nighttest.Bash("make deploy"))
	night.WriteFile("request", string(night.WaitPending(1)[0].ID))

	night.Veglia("run", "build")
	night.WaitRuns("build", core.RunDone)
	said := night.ReadFile("said")
	assert.Equal(t, 4, strings.Count(said, "only the owner may do this"), said)
	assert.Contains(t, said, "mail: 1\nmail: 0\n")
	assert.Equal(t, 1, night.Status().Pending)
	messages := nighttest.JSON[[]api.Mail](night, "mail", "read", "box")
	require.Len(t, messages, 1)
	assert.Equal(t, "build: the build is green", messages[0].From+": "+messages[0].Text)
}
