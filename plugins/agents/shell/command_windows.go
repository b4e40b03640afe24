package shell

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// shellCommand gives a line to the profile's shell, or else to cmd.exe.
func shellCommand(ctx context.Context, profile sdk.Profile, line string) *exec.Cmd {
	if profile.Command != "" {
		return profile.Cmd(ctx, "", "-c", line)
	}
	cmd := profile.Cmd(ctx, "cmd.exe")
	// cmd.exe does not undo the usual quoting of arguments.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`}
	return cmd
}

func statusOf(exited *exec.ExitError) int { return exited.ExitCode() }
