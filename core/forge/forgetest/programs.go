package forgetest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// outputOf runs a command that must succeed, and gives its standard output.
func outputOf(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var said strings.Builder
	command.Stderr = &said
	output, err := command.Output()
	require.NoError(t, err, "%v: %s%s", command.Args, output, &said)
	return strings.TrimSpace(string(output))
}

// Lacks skips a test for want of something that CI installs. In CI it fails the test.
func Lacks(t testing.TB, what string) {
	t.Helper()
	require.NotEqual(t, "true", os.Getenv("CI"), "CI must have %s", what)
	t.Skipf("needs %s", what)
}
