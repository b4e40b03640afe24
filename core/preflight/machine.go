package preflight

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/core/system/power"
)

func (c Checks) sandbox(context.Context) []Finding {
	all, wanted := c.Config.SandboxedJobs(), map[string]bool{}
	for _, job := range c.jobs {
		wanted[job.Name] = true
	}
	jobs := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !wanted[name] })
	if len(jobs) == 0 && !c.isWhole {
		return nil
	}
	support := c.Sandboxes.Support()
	found := Found("sandbox", Warning, support.Describe(all)).about(jobs...)
	switch {
	case support.Level == core.LevelNone && len(jobs) > 0:
		found.Level = Failed
	case len(jobs) == 0 && c.Config.Sandbox.Off && support.Level == core.LevelFull:
		found.Level, found.Text = OK, core.Say("level.off_by_choice")
	case support.Level == core.LevelFull:
		found.Level = OK
	}
	return []Finding{found}
}

// transcriber looks for the program that turns voice notes into words. It does not start it.
func (c Checks) transcriber(context.Context) []Finding {
	if len(c.Config.Transcribe) == 0 {
		return nil
	}
	program := c.Config.Transcribe[0]
	_, err := speech.FindProgram(program)
	return []Finding{Outcome("transcribe", err, core.Say("words.program_found").With("Program", program))}
}

func (c Checks) disk(context.Context) []Finding {
	const enough = 1 << 30
	free, err := freeSpace(c.Config.DataDir)
	level, text := OK, core.Say("doctor.disk")
	if err != nil {
		level, text = Failed, core.Say("doctor.unwritable").With("Cause", err.Error())
	} else if free < enough {
		level, text = Warning, core.Say("doctor.disk_low")
	}
	text = text.With("Dir", c.Config.DataDir).With("Free", strconv.FormatUint(free>>20, 10))
	return []Finding{Found("disk", level, text)}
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

func (c Checks) waking(ctx context.Context) []Finding {
	switch {
	case !c.Config.Wakes():
		return nil
	case c.Power == nil:
		return []Finding{Found("wake", Warning, core.Say("doctor.power_off").With("Name", power.Switch))}
	}
	release, err := c.Power.StayAwake(ctx)
	if err == nil {
		release()
	}
	return []Finding{
		Outcome("wake", c.Power.CheckAlarm(ctx), core.Say("doctor.alarm")),
		Outcome("wake", err, core.Say("doctor.hold")),
	}
}
