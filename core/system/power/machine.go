// Package power wakes a sleeping machine in time, and keeps it awake while there is work.
package power

import (
	"context"
	"os"
	"os/user"
	"runtime"
	"time"
)

// Switch is the environment variable that, set to "off", keeps Veglia from every power command.
const Switch = "VEGLIA_POWER"

// Machine is one system's power controls. Its errors are phrases that name the fix.
type Machine interface {
	// SetAlarm has the machine wake at an instant.
	SetAlarm(ctx context.Context, at time.Time) error
	// CancelAlarm cancels the alarm that was set for an instant.
	CancelAlarm(ctx context.Context, at time.Time) error
	// CheckAlarm says whether an alarm could be set, and changes nothing.
	CheckAlarm(ctx context.Context) error
	// StayAwake keeps the machine awake until release is called or this process ends, in any way.
	StayAwake(ctx context.Context) (release func(), err error)
}

// Here returns this machine's power controls, or nil when Switch is off.
func Here() Machine {
	if os.Getenv(Switch) == "off" {
		return nil
	}
	who := account{isRoot: os.Geteuid() == 0}
	if current, err := user.Current(); err == nil {
		who.name = current.Username
	}
	return machineOf(runtime.GOOS, who)
}

func machineOf(system string, who account) Machine {
	switch system {
	case "darwin":
		return mac{who}
	case "windows":
		return windowsPC{who}
	}
	return &linux{account: who}
}
