package power

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program/programtest"
)

func stubCommands(t *testing.T) programtest.Folder {
	t.Helper()
	commands := programtest.New(t)
	t.Setenv("PATH", commands.Dir)
	return commands
}

var ada = account{name: "ada"}

func TestEachSystemIsGivenItsOwnCommands(t *testing.T) {
	commands := stubCommands(t)
	commands.Add("sudo", "")
	commands.Add("rtcwake", "")
	at := time.Date(2027, 3, 1, 19, 58, 0, 0, time.Local).In(time.FixedZone("the job's", 5*3600+60))
	require.NoError(t, machineOf("darwin", ada).SetAlarm(t.Context(), at))
	require.NoError(t, machineOf("linux", ada).SetAlarm(t.Context(), time.Unix(1803931080, 0)))
	require.NoError(t, machineOf("linux", account{isRoot: true}).CancelAlarm(t.Context(), at))
	assert.Equal(t, []string{
		"sudo -n -k /usr/bin/pmset schedule cancel wake 03/01/27 19:58:00 veglia",
		"sudo -n -k /usr/bin/pmset schedule wake 03/01/27 19:58:00 veglia",
		"sudo -n -k " + filepath.Join(commands.Dir, "rtcwake") + " -m no -t 1803931080",
		"rtcwake -m disable",
	}, commands.Calls())
}

func TestMissingRightsAreToldFromMissingHardware(t *testing.T) {
	commands := stubCommands(t)
	commands.Add("sudo", "echo sudo: a password is required >&2; exit 1")
	assert.ErrorContains(t, machineOf("darwin", ada).CheckAlarm(t.Context()),
		"ada ALL=(root) NOPASSWD: /usr/bin/pmset schedule wake *, "+
			"/usr/bin/pmset schedule cancel wake *, /usr/bin/pmset -g sched")
	assert.ErrorContains(t, machineOf("linux", ada).CheckAlarm(t.Context()),
		"ada ALL=(root) NOPASSWD: /usr/bin/tee /sys/class/rtc/rtc0/wakealarm\"")

	commands.Add("sudo", `case $3 in */tee) echo "$3: $4: No such file" ;; *) echo sudo: refused ;; esac; exit 1`)
	assert.ErrorIs(t, machineOf("linux", ada).CheckAlarm(t.Context()), core.Say("power.no_alarm"))

	commands.Add("sudo", "echo rtcwake: /dev/rtc0: unable to find device >&2; exit 1")
	assert.ErrorIs(t, machineOf("linux", ada).CheckAlarm(t.Context()), core.Say("power.no_alarm"))
}

func TestTheAlarmWorksWithASudoersLineThatHasNoWildcard(t *testing.T) {
	commands, pc := stubCommands(t), machineOf("linux", ada)
	commands.Add("sudo", `[ "$*" = "-n -k /usr/bin/tee /sys/class/rtc/rtc0/wakealarm" ] && cat >>"$HERE/alarm"`)
	require.NoError(t, pc.CheckAlarm(t.Context()))
	assert.Empty(t, commands.Read("alarm"))

	at := time.Now().Add(time.Hour)
	require.NoError(t, pc.SetAlarm(t.Context(), at))
	require.NoError(t, pc.CancelAlarm(t.Context(), at))
	var delay int64
	_, err := fmt.Sscanf(commands.Read("alarm"), "0\n+%d\n0\n", &delay)
	require.NoError(t, err)
	assert.LessOrEqual(t, delay, int64(3600))
	assert.GreaterOrEqual(t, delay, at.Unix()-time.Now().Unix())
	assert.Equal(t, 1, strings.Count(commands.Read(".calls"), "rtcwake"), "sudo logs each refusal")
}

func TestWindowsNeedsWakeTimers(t *testing.T) {
	commands, pc := stubCommands(t), machineOf("windows", ada)
	at := time.Date(2027, 3, 1, 19, 58, 0, 0, time.UTC)
	commands.Add("schtasks", `cat "$6" >"$HERE/task"`)
	commands.Add("powercfg", "echo Index: 001; echo CA: 0x00000002; echo CC: 0x00000001")
	require.ErrorIs(t, pc.SetAlarm(t.Context(), at), core.Say("power.need_timers"))

	commands.Add("powercfg", "echo Index: 000; echo CA: 0x00000001; echo CC: 0x00000000")
	require.NoError(t, pc.SetAlarm(t.Context(), at))
	task := strings.ReplaceAll(commands.Read("task"), "\x00", "")
	assert.Contains(t, task, "<StartBoundary>2027-03-01T19:58:00Z</StartBoundary>")
	assert.Contains(t, task, "<WakeToRun>true</WakeToRun>")
}

func TestAHoldLastsUntilItIsReleased(t *testing.T) {
	commands := stubCommands(t)
	commands.Add("caffeinate", `"$3"; echo ended >"$HERE/end"`)
	release, err := machineOf("darwin", ada).StayAwake(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"caffeinate -i -s cat"}, commands.Calls())
	assert.Empty(t, commands.Read("end"))
	release()
	assert.Equal(t, "ended\n", commands.Read("end"))
}

func TestARefusedHoldNamesTheRule(t *testing.T) {
	commands := stubCommands(t)
	_, err := machineOf("linux", ada).StayAwake(t.Context())
	require.ErrorIs(t, err, core.Say("power.no_hold"))

	commands.Add("systemd-inhibit", "echo Failed to inhibit: Access denied >&2; exit 1")
	_, err = machineOf("linux", ada).StayAwake(t.Context())
	require.ErrorIs(t, err, core.Say("power.need_polkit"))
	assert.ErrorContains(t, err, "Access denied")
}
