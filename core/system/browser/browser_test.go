//go:build unix

package browser_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/system/browser"
)

func TestTheAddressGoesInAPrivateFileAndNotOverSSH(t *testing.T) {
	const address = "http://127.0.0.1:1/login/SECRET"
	dir := t.TempDir()
	page, arguments := filepath.Join(dir, "open.html"), filepath.Join(dir, "arguments")
	for _, opener := range []string{"open", "xdg-open"} {
		script := "#!/bin/sh\nprintf %s \"$*\" > \"$ARGUMENTS\"\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, opener), []byte(script), 0o700))
	}
	t.Setenv("PATH", dir)
	t.Setenv("ARGUMENTS", arguments)
	t.Setenv("DISPLAY", ":0")

	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	require.NoError(t, browser.Open(address, dir))
	assert.NoFileExists(t, page)

	t.Setenv("SSH_CONNECTION", "")
	require.NoError(t, browser.Open(address, dir))
	require.Eventually(t, func() bool {
		given, _ := os.ReadFile(arguments)
		return string(given) == page
	}, time.Minute, time.Millisecond)
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(text), address)
	info, err := os.Stat(page)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}
