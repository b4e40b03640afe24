//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach starts a command with no terminal, on which SSH or a signer could ask for a passphrase. When its context ends,
// it and its children get SIGTERM, so that git removes its locks.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
}
