package nighttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
)

// Start runs the built program's daemon on the machine's clock, and returns once it answers.
func (n *Night) Start() *Process {
	n.tb.Helper()
	n.daemon, n.offset = n.Spawn("serve"), 0
	return n.awaitDaemon()
}

// StartInstalled is Start for a copy of the program at a path under Dir, with that file's folder as the working one.
func (n *Night) StartInstalled(name string) *Process {
	n.tb.Helper()
	path := n.Install(name)
	n.daemon, n.offset = n.spawnIn(filepath.Dir(path), path, "serve"), 0
	return n.awaitDaemon()
}

// Install puts the built program at a path under Dir, and returns the whole path.
func (n *Night) Install(name string) string {
	n.tb.Helper()
	path := n.Path(name)
	require.NoError(n.tb, os.MkdirAll(filepath.Dir(path), 0o700))
	if os.Link(Binary(n.tb), path) != nil {
		// Another process writes the copy. If this one had it open while a parallel test forked, running it would
		// fail with "text file busy".
		require.NoError(n.tb, exec.Command("cp", Binary(n.tb), path).Run())
	}
	return path
}

// StartAt runs a daemon whose clock shows an instant, runs on from there, and follows SetClock.
func (n *Night) StartAt(at time.Time) *Process {
	n.tb.Helper()
	n.LaunchAt(at)
	return n.awaitDaemon()
}

// LaunchAt is like StartAt, but does not wait for the daemon to answer.
func (n *Night) LaunchAt(at time.Time) *Process {
	n.tb.Helper()
	self, err := os.Executable()
	require.NoError(n.tb, err)
	n.daemon, n.offset = n.spawn(self, movableClockArg, at.Format(time.RFC3339Nano)), time.Until(at)
	return n.daemon
}

// Daemon returns the daemon that was started last.
func (n *Night) Daemon() *Process { return n.daemon }

// Now is about what the daemon's clock shows.
func (n *Night) Now() time.Time { return time.Now().Round(0).Add(n.offset).UTC() }

// SetClock moves the clock of a daemon from StartAt. To the daemon a long jump is a machine that
// slept: slots in it are late, and it reads the chats before it acts. See PassTime.
func (n *Night) SetClock(at time.Time) {
	n.tb.Helper()
	text := at.Format(time.RFC3339Nano)
	_, err := fmt.Fprintln(n.daemon.Input, text)
	require.NoError(n.tb, err)
	n.daemon.WaitOutput(movableClockArg + " " + text)
	n.offset = time.Until(at)
}

// PassTime moves the clock to an instant, and then forward in steps of five seconds, for at most a
// minute, until a condition is true.
func (n *Night) PassTime(to time.Time, what string, condition func() bool) {
	n.tb.Helper()
	n.SetClock(to)
	n.Eventually(what, func() bool {
		if condition() {
			return true
		}
		if n.Now().Sub(to) < time.Minute {
			n.SetClock(n.Now().Add(5 * time.Second))
		}
		return false
	})
}

// PassChatWait moves the clock on until a job's queued run has started. That skips the time for which a new daemon
// waits for a chat that cannot be reached.
func (n *Night) PassChatWait(job string) {
	n.tb.Helper()
	n.PassTime(n.Now(), job+" to start", func() bool { return !slices.Contains(n.Statuses(job), core.RunQueued) })
}

func (n *Night) awaitDaemon() *Process {
	n.tb.Helper()
	client := n.Client()
	n.Eventually("the daemon to answer", func() bool {
		require.False(n.tb, n.daemon.HasExited(), "the daemon ended: %s", n.daemon.Errors())
		_, err := control.Call(n.tb.Context(), client, api.GetStatus, api.None{})
		return err == nil
	})
	return n.daemon
}

// At is an instant in UTC, written as 2027-03-01 20:00.
func At(text string) time.Time {
	at, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return at
}
