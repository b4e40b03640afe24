//go:build unix

package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// script is a third party's plugin, written in the shell.
func script(t *testing.T, body string) core.Profile {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my plugin")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return core.Profile{Plugin: core.Plugin{Name: "mine", Path: path}}
}

func serveFakeAgent(t *testing.T) string {
	t.Helper()
	program, err := os.Executable()
	require.NoError(t, err)
	return fmt.Sprintf("exec '%s' %s fake-agent", program, builtinFlag)
}

func pidIn(t *testing.T, profile core.Profile) string {
	t.Helper()
	pid, err := os.ReadFile(profile.Path + ".pid")
	require.NoError(t, err)
	return strings.TrimSpace(string(pid))
}

func TestAFailedStartIsExplained(t *testing.T) {
	unreadable, noProgram := script(t, ""), script(t, "")
	require.NoError(t, os.Chmod(unreadable.Path, 0o600))
	require.NoError(t, os.WriteFile(noProgram.Path, []byte("words"), 0o700))
	for explanation, profile := range map[string]core.Profile{
		"there is no file /no/such/plugin":     {Plugin: core.Plugin{Path: "/no/such/plugin"}},
		`no plugin of the type "kite"`:         {Plugin: core.Plugin{Type: "kite"}},
		"Make it an executable file":           unreadable,
		"it did not start (exec format error)": noProgram,

		"it did not start (exit status 4: no module [secret])": script(t, "echo no module "+secret+" >&2; exit 4"),
		"it printed “Usage: tool” in place":                    script(t, "echo Usage: tool; exec sleep 600"),
		"in place of a plugin's greeting": script(t,
			"head -c 9000000 /dev/zero | tr '\\0' '\\377'"),
		"it speaks version 9 of the plugin protocol, and this Veglia speaks version 1": script(t,
			"echo '1|9|unix|/nowhere|grpc'; exec sleep 600"),
	} {
		_, err := newHost(t).Launch(t.Context(), core.LaunchSpec{Run: 1, Profile: profile})
		assert.Contains(t, inEnglish(err), explanation)
	}
}

func TestAPluginThatSendsNoHandshakeIsEnded(t *testing.T) {
	plugins, silent := newHost(t), script(t, `echo $$ >"$0.new"; mv "$0.new" "$0.pid"; exec sleep 600`)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		defer giveUp()
		started := func(t *assert.CollectT) { assert.FileExists(t, silent.Path+".pid") }
		assert.EventuallyWithT(t, started, time.Minute, 5*time.Millisecond)
	}()
	_, err := plugins.Launch(ctx, core.LaunchSpec{Run: 1, Profile: silent})
	require.ErrorIs(t, err, context.Canceled)
	assert.True(t, isGone(t, pidIn(t, silent)))

	plugins.limits.start = 50 * time.Millisecond
	_, err = plugins.Launch(t.Context(), core.LaunchSpec{Run: 1, Profile: silent})
	assert.Contains(t, inEnglish(err), "it gave no answer within")
}

func TestTheChecksumIsCheckedAtEveryStart(t *testing.T) {
	plugins, profile := newHost(t), script(t, serveFakeAgent(t))
	content, err := os.ReadFile(profile.Path)
	require.NoError(t, err)
	profile.SHA256 = fmt.Sprintf("%X", sha256.Sum256(content))
	require.NoError(t, plugins.CheckAgent(t.Context(), profile))
	require.NoError(t, plugins.CheckAgent(t.Context(), profile))

	changed := []byte("#!/bin/sh\ntouch \"$0.ran\"\n")
	require.NoError(t, os.WriteFile(profile.Path, changed, 0o700))
	fix := fmt.Sprintf("set sha256 to %x", sha256.Sum256(changed))
	assert.Contains(t, inEnglish(plugins.CheckAgent(t.Context(), profile)), fix)
	assert.NoFileExists(t, profile.Path+".ran")
}

func TestAThirdPartysChildrenEndWithIt(t *testing.T) {
	// The child ignores SIGTERM and holds the plugin's outputs open, which would block go-plugin's Kill.
	profile := script(t, `trap '' TERM; sleep 600 & echo $! >"$0.pid"; trap - TERM; `+serveFakeAgent(t))
	agent := launchAgent(t, newHost(t), profile)
	require.False(t, isGone(t, pidIn(t, profile)))
	require.NoError(t, agent.Close())
	assert.True(t, isGone(t, pidIn(t, profile)))
}

func TestAPluginChecksItsOwnKeys(t *testing.T) {
	plugins, profile := newHost(t), fakeProfile
	profile.Settings = []byte(`{"retries": 4}`)
	require.NoError(t, plugins.CheckAgent(t.Context(), profile))
	profile.Settings = []byte(`{"retry": 4}`)
	assert.Equal(t,
		`Plugin fake (config.yaml:4): its settings are wrong: unknown key "retry": this plugin's keys are retries`,
		inEnglish(plugins.CheckAgent(t.Context(), profile)))

	require.NoError(t, plugins.CheckNotifier(t.Context(), fakeEntry))
	assert.Contains(t, inEnglish(plugins.CheckNotifier(t.Context(), config.Notifier{Plugin: fakeProfile.Plugin})),
		"agent plugins are listed under agents")
}

func TestNoSocketIsLeftAndALongTemporaryFolderWorks(t *testing.T) {
	short, err := os.MkdirTemp("/tmp", "v")
	require.NoError(t, err)
	defer os.RemoveAll(short)
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	require.NoError(t, os.Mkdir(long, 0o700))
	for _, folder := range []string{short, long} {
		t.Setenv("TMPDIR", folder)
		_, err := launchAgent(t, newHost(t, "TMPDIR="+folder), fakeProfile).Inspect(t.Context(), "", core.ReadSettings)
		require.NoError(t, err)
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, left, "even while the plugin runs")
	}
}

func TestAClosedHostEndsItsPluginsAndStartsNoMore(t *testing.T) {
	plugins := newHost(t)
	pid := pidOf(t, plugins.Notifier(fakeEntry))
	plugins.Close()
	assert.True(t, isGone(t, pid))
	_, err := plugins.Launch(t.Context(), core.LaunchSpec{Run: 1, Profile: fakeProfile})
	assert.Error(t, err)
}

func TestPluginsLeaveNoGoroutineOrFileBehind(t *testing.T) {
	plugins, broken := newHost(t), script(t, "echo Usage")
	held := func() (goroutines, files int) {
		open, _ := os.ReadDir("/dev/fd")
		return runtime.NumGoroutine(), len(open)
	}
	goroutines, files := held()
	for range 8 {
		require.NoError(t, plugins.CheckAgent(t.Context(), fakeProfile))
		require.Error(t, plugins.CheckAgent(t.Context(), broken))
	}
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		goroutinesNow, filesNow := held()
		assert.LessOrEqual(t, goroutinesNow, goroutines+2, "Eventually has two of its own")
		assert.LessOrEqual(t, filesNow, files)
	}, 20*time.Second, 10*time.Millisecond)
}
