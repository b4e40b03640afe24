package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/power"
)

func (d Doctor) secretsFile(context.Context) []Finding {
	path := d.Config.SecretsFile()
	if info, err := os.Stat(path); err != nil || runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0 {
		return nil
	}
	return []Finding{{"config", Warning, core.Say("doctor.open_secrets").With("Path", path)}}
}

func (d Doctor) disk(context.Context) []Finding {
	const enough = 1 << 30
	free, err := freeSpace(d.Config.DataDir)
	level, text := OK, core.Say("doctor.disk")
	if err != nil {
		level, text = Failed, core.Say("doctor.unwritable").With("Cause", err.Error())
	} else if free < enough {
		level, text = Warning, core.Say("doctor.disk_low")
	}
	return []Finding{{"disk", level, text.With("Dir", d.Config.DataDir).With("Free", strconv.FormatUint(free>>20, 10))}}
}

// freeSpace checks that a folder can be written, and returns its free bytes. For a folder that does not
// exist yet, it uses the nearest parent that does.
func freeSpace(dir string) (free uint64, _ error) {
	probe, err := os.CreateTemp(dir, ".doctor-")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return freeSpace(parent)
	}
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return 0, err
	}
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, err
	}
	return usage.Free, nil
}

func (d Doctor) waking(ctx context.Context) []Finding {
	switch {
	case !d.Config.Wakes():
		return nil
	case d.Power == nil:
		return []Finding{{"wake", Warning, core.Say("doctor.power_off").With("Name", power.Switch)}}
	}
	release, err := d.Power.StayAwake(ctx)
	if err == nil {
		release()
	}
	return []Finding{
		outcome("wake", d.Power.CheckAlarm(ctx), core.Say("doctor.alarm")),
		outcome("wake", err, core.Say("doctor.hold")),
	}
}
