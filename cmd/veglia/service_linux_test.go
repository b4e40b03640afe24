package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestTheServiceRunsWithoutTheShellsEnvironment(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, "telegram: {token: '${BOT}', owners: ['${ME}'], api_url: '"+chat.URL+"'}\n# ${UNUSED}")
	commands := withStubCommands(t, night)
	commands.Add("loginctl", "echo Linger=yes")
	commands.Add("systemctl",
		`case $2 in restart) echo on >"$HERE/on" ;; disable) : >"$HERE/on" ;; is-active) [ -s "$HERE/on" ] ;; esac`)
	bare := slices.Concat(night.Environ, []string{"XDG_CONFIG_HOME=" + night.Path("xdg")})
	night.Environ = slices.Concat(bare, []string{
		"BOT=" + telegramtest.Token, "ME=" + chat.Owner().ID(), "UNUSED=private",
		"ANTHROPIC_API_KEY=private", "HTTPS_PROXY=http://me:private@127.0.0.1:1",
	})

	printed := night.Veglia("service", "install", "--print")
	assert.Contains(t, night.Veglia("service", "install", "--print", "--worker", "office"),
		`"worker" "--name" "office" "--config"`)
	assert.Empty(t, commands.Calls())
	assert.NoFileExists(t, night.Path("secrets.env"))

	install := night.Spawn("service", "install")
	night.Eventually("the unit to be started", func() bool { return commands.Read("on") != "" })
	night.Environ = bare
	night.Start()
	require.Zero(t, install.Wait(), install.Errors())
	assert.Contains(t, install.Errors(), "will not have ANTHROPIC_API_KEY, HTTPS_PROXY")
	chat.Owner().Type("/pause")
	night.Eventually("the owner to be obeyed", func() bool { return night.Status().Paused })

	unit := night.ReadFile("xdg/systemd/user/veglia.service")
	assert.Equal(t, printed, unit)
	assert.Contains(t, unit,
		fmt.Sprintf(`ExecStart=%q "serve" "--config" %q`, nighttest.Binary(t), night.Path("config.yaml")))
	assert.Contains(t, unit, `Environment="PATH=`+commands.Dir+`"`)
	assert.NotContains(t, unit, telegramtest.Token)
	assert.NotContains(t, unit+night.ReadFile("secrets.env"), "private")
	assert.Contains(t, night.Veglia("service", "status", "--json"), `"running": true`)

	require.NoError(t, os.Remove(night.Path("config.yaml")))
	night.Veglia("service", "uninstall")
	output, status := night.Try("service", "status")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "not installed")
}

// withPowerStubs is a set-up whose daemon may run power commands, all of which are stubs.
func withPowerStubs(t *testing.T, config, rtcwake string) (*nighttest.Night, programtest.Folder) {
	t.Helper()
	night := nighttest.New(t, config)
	commands := withStubCommands(t, night)
	night.Environ = append(night.Environ, "VEGLIA_POWER=")
	commands.Add("rtcwake", rtcwake)
	commands.Add("sudo", `shift 2; exec "$@"`)
	commands.Add("systemd-inhibit", `echo held >"$HERE/hold"; "$5"; echo released >"$HERE/hold"`)
	return night, commands
}

func TestTheAlarmIsSetAndSleepIsAllowedAgainEvenAfterAKill(t *testing.T) {
	t.Parallel()
	night, commands := withPowerStubs(t,
		`jobs: {fixer: {schedule: "2099-03-01 20:00", wake: true, agent: fake, dir: app, prompt: Fix it.}}`, "")
	daemon := night.Start()
	night.Veglia("run", "fixer")
	night.NextAgent("Fix it.")
	night.Eventually("the hold", func() bool { return commands.Read("hold") == "held\n" })
	night.WaitRuns("fixer", core.RunRunning)

	require.NoError(t, daemon.Signal(syscall.SIGKILL))
	night.Eventually("the release", func() bool { return commands.Read("hold") == "released\n" })
	alarm := fmt.Sprint("\nrtcwake -m no -t ", nighttest.At("2099-03-01 19:58").Unix())
	assert.Equal(t, 1, strings.Count("\n"+commands.Read(".calls"), alarm), commands.Calls())
}

func TestTheOwnerIsToldOfAnAlarmThatCannotBeSet(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night, _ := withPowerStubs(t,
		chat.YAML()+`jobs: {fixer: {schedule: "2099-03-01 20:00", wake: true, run: [ls]}}`,
		"echo rtcwake: no device; exit 1")
	night.Start()
	chat.WaitMessage("wake alarm cannot be set", "no device")
	assert.Contains(t, night.Veglia("status"), "no device")
	output, status := night.Try("doctor")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `FAILED +wake +The wake alarm cannot be set`, output)
	assert.Regexp(t, `ok +wake +Veglia may keep`, output)
}

func TestOtherScenariosReachNoPowerCommand(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `jobs: {fixer: {schedule: "2099-03-01 20:00", wake: true, run: ["true"]}}`)
	commands := withStubCommands(t, night)
	for _, name := range []string{"rtcwake", "sudo", "systemd-inhibit"} {
		commands.Add(name, "")
	}
	daemon := night.Start()
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone)
	assert.Contains(t, night.Veglia("doctor"), "VEGLIA_POWER is off")
	daemon.Stop()
	assert.Empty(t, commands.Calls())
}
