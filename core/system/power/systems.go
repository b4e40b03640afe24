package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/program"
	"github.com/veglia-bot/veglia/core/system/wintask"
)

// account is the user that the daemon runs as.
type account struct {
	name   string
	isRoot bool
}

// alarmTool is a program that needs root, with the arguments that sudo must let through.
type alarmTool struct {
	name, usualPath string
	allowedArgs     []string
}

// runAsRoot runs a tool, through sudo unless the user is root. It never waits for a password, and
// ignores one that sudo has cached. When sudo refuses, the error has the sudoers line that is needed.
func (a account) runAsRoot(ctx context.Context, tool alarmTool, args ...string) error {
	if a.isRoot {
		_, err := program.Run(ctx, tool.name, args...)
		return alarmError(err)
	}
	found, _ := exec.LookPath(tool.name)
	path := cmp.Or(found, tool.usualPath)
	output, err := program.Run(ctx, "sudo", append([]string{"-n", "-k", path}, args...)...)
	if err == nil || strings.HasPrefix(output, tool.name+":") {
		return alarmError(err)
	}
	line := a.name + " ALL=(root) NOPASSWD: " + path + " " + strings.Join(tool.allowedArgs, ", "+path+" ")
	return core.Say("power.need_sudo").With("Cause", err.Error()).With("Line", line)
}

func alarmError(err error) error {
	if err == nil {
		return nil
	}
	return core.Say("power.no_alarm").With("Cause", err.Error())
}

type linux struct{ account }

func (l linux) rtcwake(ctx context.Context, args ...string) error {
	tool := alarmTool{"rtcwake", "/usr/sbin/rtcwake", []string{"-m no -t *", "-m disable", "-m show"}}
	return l.runAsRoot(ctx, tool, args...)
}

func (l linux) SetAlarm(ctx context.Context, at time.Time) error {
	return l.rtcwake(ctx, "-m", "no", "-t", strconv.FormatInt(at.Unix(), 10))
}

func (l linux) CancelAlarm(ctx context.Context, _ time.Time) error {
	return l.rtcwake(ctx, "-m", "disable")
}

func (l linux) CheckAlarm(ctx context.Context) error { return l.rtcwake(ctx, "-m", "show") }

func (l linux) StayAwake(ctx context.Context) (func(), error) {
	release, err := startInhibitor(ctx, "systemd-inhibit",
		"--what=sleep", "--mode=block", "--who=Veglia", "--why=Agents are at work")
	switch {
	case err == nil:
		return release, nil
	case errors.Is(err, exec.ErrNotFound) || l.isRoot:
		return nil, stayAwakeError(err)
	}
	rule := fmt.Sprintf(`polkit.addRule(function(a, s) { if (a.id == "org.freedesktop.login1.inhibit-block-sleep"`+
		` && s.user == %q) return polkit.Result.YES; });`, l.name)
	return nil, core.Say("power.need_polkit").With("Cause", err.Error()).With("Line", rule)
}

func stayAwakeError(err error) error {
	if err == nil {
		return nil
	}
	return core.Say("power.no_hold").With("Cause", err.Error())
}

type mac struct{ account }

func (m mac) pmset(ctx context.Context, args ...string) error {
	tool := alarmTool{"pmset", "/usr/bin/pmset", []string{"schedule wake *", "schedule cancel wake *", "-g sched"}}
	return m.runAsRoot(ctx, tool, args...)
}

// pmsetTime formats an instant for pmset, which reads it in the machine's time zone.
func pmsetTime(at time.Time) string { return at.Local().Format("01/02/06 15:04:05") }

func (m mac) SetAlarm(ctx context.Context, at time.Time) error {
	// macOS keeps a list, where a daemon that was killed may have left this very alarm.
	_ = m.CancelAlarm(ctx, at)
	return m.pmset(ctx, "schedule", "wake", pmsetTime(at), "veglia")
}

func (m mac) CancelAlarm(ctx context.Context, at time.Time) error {
	return m.pmset(ctx, "schedule", "cancel", "wake", pmsetTime(at), "veglia")
}

func (m mac) CheckAlarm(ctx context.Context) error { return m.pmset(ctx, "-g", "sched") }

func (mac) StayAwake(ctx context.Context) (func(), error) {
	release, err := startInhibitor(ctx, "caffeinate", "-i", "-s")
	return release, stayAwakeError(err)
}

type windowsPC struct{ account }

const wakeTask = "veglia-wake"

func (w windowsPC) SetAlarm(ctx context.Context, at time.Time) error {
	// Windows accepts an alarm even when its power plan forbids wake timers, and then never wakes.
	if err := w.CheckAlarm(ctx); err != nil {
		return err
	}
	task := wintask.Task{
		Name:        wakeTask,
		Description: "Wakes the machine for Veglia",
		User:        w.name,
		Command:     []string{"cmd.exe", "/c", "exit"},
		WakeAt:      at,
	}
	return alarmError(task.Register(ctx))
}

func (windowsPC) CancelAlarm(ctx context.Context, _ time.Time) error {
	return alarmError(wintask.Delete(ctx, wakeTask))
}

// CheckAlarm reads the power plan. Its labels are translated, but its two values, for mains and for
// battery, are the only hexadecimal ones.
func (windowsPC) CheckAlarm(ctx context.Context) error {
	const setting = "SCHEME_CURRENT SUB_SLEEP RTCWAKE"
	plan, err := program.Run(ctx, "powercfg", strings.Fields("/query "+setting)...)
	_, onMains, _ := strings.Cut(plan, "0x")
	if err == nil && !strings.HasPrefix(onMains, "00000001") {
		line := "powercfg /setacvalueindex " + setting + " 1 && powercfg /setactive SCHEME_CURRENT"
		return core.Say("power.need_timers").With("Line", line)
	}
	return alarmError(err)
}

func (windowsPC) StayAwake(context.Context) (func(), error) {
	release, err := inhibitFromThread()
	return release, stayAwakeError(err)
}
