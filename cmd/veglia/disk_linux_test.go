package main

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// inOwnMounts runs the test again in a mount namespace of its own, where it may mount a small disk
// that nothing else sees. It returns true in that second run.
func inOwnMounts(t *testing.T) bool {
	t.Helper()
	const marker = "VEGLIA_TEST_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		return true
	}
	unshare := []string{"--mount", "--map-root-user"}
	if err := exec.Command("unshare", append(unshare, "true")...).Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("no mount namespace here:", err)
	}
	again := exec.Command("unshare", append(unshare, os.Args[0], "-test.run=^"+t.Name()+"$")...)
	again.Env = append(os.Environ(), marker+"=1")
	output, err := again.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return false
}

func fillDisk(t *testing.T, path string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	defer file.Close()
	for junk := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(junk)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
}

func TestAFullDiskStopsWorkAndNotTheDaemon(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`
jobs:
  first: {agent: fake, dir: app, prompt: First.}
  second: {agent: fake, dir: app, prompt: Second.}`)
	require.NoError(t, os.Mkdir(night.Path("data"), 0o700))
	require.NoError(t, syscall.Mount("tmpfs", night.Path("data"), "tmpfs", 0, "size=96m"))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(night.Path("data"), syscall.MNT_DETACH)) })
	wakeDaemon := func() { night.SetClock(night.Now().Add(time.Second)) }
	night.StartAt(time.Now())
	chat.Owner().Type("/run first")
	first := night.NextAgent("First.")

	fillDisk(t, night.Path("data/junk"))
	wakeDaemon()
	chat.WaitMessage("is full")
	chat.Owner().Type("/run second")
	night.WaitRuns("second", core.RunQueued)

	// Whatever the ballast gives up is taken too, until nothing at all can be stored.
	night.Eventually("the ballast to be used up", func() bool {
		fillDisk(t, night.Path("data/junk"))
		_, err := control.Call(t.Context(), night.Client(), api.Pause, "first")
		return err != nil
	})
	chat.Owner().Type("/pause")
	chat.WaitMessage("The pause holds")
	assert.True(t, night.Status().Paused)
	chat.Owner().Type("/status")
	chat.WaitMessage("cannot be saved")
	chat.Owner().Type("/stopall")
	first.WaitGone()
	chat.WaitMessage("told to stop")

	require.NoError(t, os.Remove(night.Path("data/junk")))
	wakeDaemon()
	chat.WaitMessage("There is room again")
	night.WaitRuns("first", core.RunStopped)
	night.WaitRuns("second", core.RunStopped)
	chat.Owner().Type("/resume")
	chat.Owner().Type("/run second")
	night.NextAgent("Second.")
}
