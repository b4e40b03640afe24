package main

import (
	"fmt"
	"os"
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

func TestADiskWithNoInodesStopsWorkAndNotTheDaemon(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+lintAndDeploy)
	require.NoError(t, os.Mkdir(night.Path("data"), 0o700))
	require.NoError(t, syscall.Mount("tmpfs", night.Path("data"), "tmpfs", 0, "size=2g,nr_inodes=200"))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(night.Path("data"), syscall.MNT_DETACH)) })
	require.NoError(t, os.Mkdir(night.Path("data/junk"), 0o700))
	files := 0
	takeInodes := func() {
		var err error
		for ; err == nil; files++ {
			err = os.WriteFile(night.Path(fmt.Sprint("data/junk/", files)), nil, 0o600)
		}
		require.ErrorIs(t, err, syscall.ENOSPC)
	}
	wakeDaemon := func() { night.SetClock(night.Now().Add(time.Second)) }
	night.StartAt(time.Now())

	takeInodes()
	wakeDaemon()
	chat.WaitMessage("hardly any inodes")
	night.Veglia("run", "deploy")
	night.WaitRuns("deploy", core.RunQueued)
	night.Eventually("the spare inodes to be used up", func() bool {
		takeInodes()
		_, err := control.Call(t.Context(), night.Client(), api.Pause, "lint")
		return err != nil
	})
	chat.WaitMessage("Nothing can be stored", "no inodes")

	require.NoError(t, os.RemoveAll(night.Path("data/junk")))
	wakeDaemon()
	chat.WaitMessage("There is room again")
	night.WaitRuns("deploy", core.RunDone)
	assert.NotContains(t, chat.Transcript(), "backup failed", "the full disk was told as a second trouble")
}
