package forgetest

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// startGroup starts a command. stop ends it together with its children, which would go on writing in its folder.
func startGroup(t testing.TB, command *exec.Cmd) (stop func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	require.NoError(t, command.Start())
	return func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
