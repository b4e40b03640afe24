package doctor

import (
	"context"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// sandbox also gives the daemon's level if that differs, as it does when its service is restricted.
func (d Doctor) sandbox(ctx context.Context) []Finding {
	support, jobs := d.Sandboxes.Support(), d.Config.SandboxedJobs()
	found := Finding{"sandbox", Warning, support.Describe(jobs)}
	switch {
	case support.Level == core.LevelNone && len(jobs) > 0:
		found.Level = Failed
	case len(jobs) == 0 && d.Config.Sandbox.Off && support.Level == core.LevelFull:
		found.Level, found.Text = OK, core.Say("level.off_by_choice")
	case support.Level == core.LevelFull:
		found.Level = OK
	}
	// The check of the daemon reports one that does not answer.
	status, _ := control.Call(ctx, d.Daemon, api.GetStatus, api.None{})
	if level := status.Sandbox.Level; level == "" || level == core.LevelOff || level == support.Level {
		return []Finding{found}
	}
	return []Finding{found,
		{"sandbox", Warning, core.Say("level.of_daemon").WithPhrase("Level", status.Sandbox.Text())}}
}
