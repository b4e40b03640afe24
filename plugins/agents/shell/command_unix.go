//go:build unix

package shell

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// shellCommand gives a line to the profile's shell. The default is bash, whose syntax the policy
// reads, or else sh.
func shellCommand(ctx context.Context, profile sdk.Profile, line string) *exec.Cmd {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	cmd := profile.Cmd(ctx, shell, "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

func statusOf(exited *exec.ExitError) int {
	if status, known := exited.Sys().(syscall.WaitStatus); known && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exited.ExitCode()
}
