//go:build !linux

package forgetest

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func startGroup(t testing.TB, command *exec.Cmd) (stop func()) {
	require.NoError(t, command.Start())
	return func() { _ = command.Process.Kill() }
}
