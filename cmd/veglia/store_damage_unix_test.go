//go:build unix

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
)

func TestAPauseThatTheStoreRefusedOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		command    string
		isRestored bool
		pausedJobs []string
	}{
		{"stopall", true, nil}, {"pause", true, nil}, {"pause lint", true, []string{"lint"}},
		{"stopall", false, nil}, {"pause lint", false, []string{"lint"}},
	} {
		t.Run(test.command, func(t *testing.T) {
			t.Parallel()
			night := nighttest.New(t, lintAndDeploy)
			night.StartAt(time.Now())
			daily := waitDailyBackup(night)
			require.NoError(t, os.Rename(night.Path("data/store"), night.Path("moved")))
			output, _ := night.Try(strings.Fields(test.command)...)
			require.Contains(t, output, "could not be stored")
			night.Daemon().Kill()

			if test.isRestored {
				assert.Contains(t, night.Veglia("restore", daily), "stays paused")
			} else {
				require.NoError(t, os.Rename(night.Path("moved"), night.Path("data/store")))
			}
			night.Start()
			assert.Equal(t, test.pausedJobs == nil, night.Status().Paused)
			assert.ElementsMatch(t, test.pausedJobs, night.Status().PausedJobs)

			night.Veglia(append([]string{"resume"}, test.pausedJobs...)...)
			night.Daemon().Kill()
			night.Start()
			assert.False(t, night.Status().Paused)
			assert.Empty(t, night.Status().PausedJobs)
		})
	}
}

func TestSIGTERMEndsADaemonWhoseStoreHangsAsItOpens(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, lintAndDeploy)
	marker := night.Path("data/store/FORMAT")
	require.NoError(t, os.MkdirAll(night.Path("data/store"), 0o700))
	require.NoError(t, syscall.Mkfifo(marker, 0o600))
	daemon := night.Spawn("serve")
	// A read of a named pipe lasts until its writer closes it.
	var pipe *os.File
	night.Eventually("the daemon to read the file", func() bool {
		pipe, _ = os.OpenFile(marker, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	defer pipe.Close()
	assert.Equal(t, 1, daemon.Stop())
}
