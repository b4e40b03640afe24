package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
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
	// prefersUsualPath is for a common program, of which PATH may hold a copy that the user can replace.
	prefersUsualPath bool
}

var errNeedSudo = core.Say("power.need_sudo")

// runAsRoot runs a tool, through sudo unless the user is root. It never waits for a password, and
// ignores one that sudo has cached. When sudo refuses, the error is errNeedSudo with the sudoers line that is needed.
func (a account) runAsRoot(ctx context.Context, tool alarmTool, input string, args ...string) error {
	if a.isRoot {
		_, err := program.RunWithInput(ctx, input, tool.name, args...)
		return alarmError(err)
	}
	path := tool.path()
	output, err := program.RunWithInput(ctx, input, "sudo", append([]string{"-n", "-k", path}, args...)...)
	hasSpoken := func(name string) bool { return strings.Contains("\n"+output, "\n"+name+":") }
	if err == nil || hasSpoken(tool.name) || hasSpoken(path) {
		return alarmError(err)
	}
	line := a.name + " ALL=(root) NOPASSWD: " + path + " " + strings.Join(tool.allowedArgs, ", "+path+" ")
	return errNeedSudo.With("Cause", err.Error()).With("Line", line)
}

func (t alarmTool) path() string {
	if _, err := os.Stat(t.usualPath); err == nil && t.prefersUsualPath {
		return t.usualPath
	}
	found, _ := exec.LookPath(t.name)
	return cmp.Or(found, t.usualPath)
}

func alarmError(err error) error {
	if err == nil {
		return nil
	}
	return core.Say("power.no_alarm").With("Cause", err.Error())
}

// alarmFile is the kernel's wake alarm. Writing 0 cancels it, and +N sets it in N seconds if it is not set.
const alarmFile = "/sys/class/rtc/rtc0/wakealarm"

type linux struct {
	account
	// usesFile is set once sudo has let the alarm's file be written, so that it logs no more refusals of rtcwake.
	usesFile atomic.Bool
}

// changeAlarm runs rtcwake if it may, and otherwise writes each of some lines to the alarm's file. The owner is asked
// only for the right to write that file. The time is then no argument, so the sudoers line needs no wildcard, which
// older versions of sudo-rs refuse, and which would let rtcwake turn the machine off.
func (l *linux) changeAlarm(ctx context.Context, rtcwakeArgs []string, lines ...string) error {
	if !l.usesFile.Load() {
		err := l.runAsRoot(ctx, alarmTool{name: "rtcwake", usualPath: "/usr/sbin/rtcwake"}, "", rtcwakeArgs...)
		if !errors.Is(err, errNeedSudo) {
			return err
		}
	}
	tee := alarmTool{name: "tee", usualPath: "/usr/bin/tee", allowedArgs: []string{alarmFile}, prefersUsualPath: true}
	for _, line := range lines {
		err := l.runAsRoot(ctx, tee, line, alarmFile)
		l.usesFile.Store(err == nil)
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *linux) SetAlarm(ctx context.Context, at time.Time) error {
	// The file is given a delay, since it would read an instant in the hardware clock's own time zone.
	delay := fmt.Sprintf("+%d\n", max(at.Unix()-time.Now().Unix(), 1))
	return l.changeAlarm(ctx, []string{"-m", "no", "-t", strconv.FormatInt(at.Unix(), 10)}, "0\n", delay)
}

func (l *linux) CancelAlarm(ctx context.Context, _ time.Time) error {
	return l.changeAlarm(ctx, []string{"-m", "disable"}, "0\n")
}

// CheckAlarm writes nothing to the file, which leaves the alarm as it is.
func (l *linux) CheckAlarm(ctx context.Context) error {
	return l.changeAlarm(ctx, []string{"-m", "show"}, "")
}

func (l *linux) StayAwake(ctx context.Context) (func(), error) {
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
	tool := alarmTool{
		name: "pmset", usualPath: "/usr/bin/pmset",
		allowedArgs: []string{"schedule wake *", "schedule cancel wake *", "-g sched"},
	}
	return m.runAsRoot(ctx, tool, "", args...)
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
