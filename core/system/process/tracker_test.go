//go:build unix

package process

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestStopLeavesNothingAndSparesOtherRuns(t *testing.T) {
	t.Parallel()
	tracker := NewTracker(t.TempDir())
	tree, stopped := startRun(t, tracker, 1)
	_, other := startRun(t, tracker, 2)

	require.NoError(t, tree.Stop())
	assert.Empty(t, stopped.living())
	assert.Equal(t, "signal: terminated", tree.Outcome(), "a process is asked before it is killed")
	assert.NoError(t, tree.Stop())
	assert.Len(t, other.living(), 3)

	tracker.StopAll()
	assert.Empty(t, other.living())
}

func TestATreeEndsWithItsPluginOrItsKeeper(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"plugin", "keeper"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			tracker := NewTracker(t.TempDir())
			tree, actors := startRun(t, tracker, 1)
			_, other := startRun(t, tracker, 2)
			actors.send(syscall.SIGKILL, victim)
			assert.Equal(t, "signal: killed", tree.Outcome())
			assert.Empty(t, actors.living())
			assert.Len(t, other.living(), 3)
		})
	}
}

func TestFrozenProcessesAreStopped(t *testing.T) {
	t.Parallel()
	tree, actors := startRun(t, NewTracker(""), 1)
	actors.send(syscall.SIGSTOP, "keeper", "plugin", "stubborn")
	require.NoError(t, tree.Stop())
	assert.Empty(t, actors.living())
}

func TestKillingTheDaemonEndsItsRuns(t *testing.T) {
	t.Parallel()
	for _, victims := range [][]string{{"daemon"}, {"daemon", "plugin"}} {
		actors := startDaemon(t, t.TempDir())
		actors.send(syscall.SIGKILL, victims...)
		actors.awaitOnly(t)
	}
}

func TestARestartEndsWhatIsLeftWhenEveryGuardWasKilled(t *testing.T) {
	t.Parallel()
	dataDir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dataDir, link))
	crashed, neighbour := startDaemon(t, dataDir), startDaemon(t, t.TempDir())
	crashed.send(syscall.SIGSTOP, "daemon", "keeper")
	crashed.send(syscall.SIGKILL, "keeper", "daemon", "plugin")
	crashed.awaitOnly(t, "stubborn")

	restarted := NewTracker(link)
	_, fresh := startRun(t, restarted, 1)
	require.NoError(t, restarted.Sweep())
	assert.Empty(t, crashed.living())
	assert.Len(t, neighbour.living(), 4, "another daemon's run is left alone")
	assert.Len(t, fresh.living(), 3, "a live run is left alone")
}

func TestRunOfKnowsEveryProcessOfARunAndNoOther(t *testing.T) {
	t.Parallel()
	tracker := NewTracker(t.TempDir())
	_, first := startRun(t, tracker, 7)
	_, second := startRun(t, tracker, 8)
	neighbour := startDaemon(t, t.TempDir())

	for expected, actors := range map[core.RunID]cast{7: first, 8: second, 0: neighbour} {
		for role, actor := range actors {
			run, inside := tracker.RunOf(actor.pid)
			assert.Equal(t, expected, run, role)
			assert.Equal(t, expected != 0, inside, role)
		}
	}
	_, inside := tracker.RunOf(os.Getpid())
	assert.False(t, inside)
	_, inside = tracker.RunOf(1 << 30)
	assert.True(t, inside, "a caller that has vanished is not taken for the owner")
}

func TestADaemonStartedByARunStaysInThatRun(t *testing.T) {
	t.Parallel()
	tracker := NewTracker(t.TempDir())
	var tree *Tree
	actors := gather(t, 4, func(output *os.File) {
		command := playing("daemon", output)
		command.Args = append(command.Args, t.TempDir())
		var err error
		tree, err = tracker.Start(3, command)
		require.NoError(t, err)
	})
	if runtime.GOOS == "linux" {
		run, _ := tracker.RunOf(actors["stubborn"].pid)
		assert.Equal(t, core.RunID(3), run, "though it has another mark")
	}
	require.NoError(t, tree.Stop())
	actors.awaitOnly(t)
}

func TestAReusedPidIsNotSignalled(t *testing.T) {
	t.Parallel()
	_, actors := startRun(t, NewTracker(""), 1)
	earlier := actors["plugin"]
	earlier.started--
	listed := []entry{earlier}
	require.NoError(t, end(func() (found []entry) {
		found, listed = listed, nil
		return found
	}))
	assert.Never(t, func() bool { return !actors["plugin"].isAlive() }, 100*time.Millisecond, 10*time.Millisecond)
}

func TestTheOutcomeSaysHowTheProgramEnded(t *testing.T) {
	t.Parallel()
	for outcome, command := range map[string]Command{
		"exit status 3":             {Path: "/bin/sh", Args: []string{"-c", `read -r line || exit "$STATUS"`}, Env: []string{"STATUS=3"}},
		"signal: terminated":        {Path: "/bin/sh", Args: []string{"-c", "kill 0"}},
		"no such file or directory": {Path: filepath.Join(t.TempDir(), "missing")},
	} {
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		tree, err := NewTracker("").Start(1, command)
		require.NoError(t, err)
		assert.Equal(t, outcome, tree.Outcome())
	}
}

// The scan is all that macOS has, and Linux uses it when the keeper is gone.
func TestTheScanFindsTheWholeTree(t *testing.T) {
	t.Parallel()
	tree, actors := startRun(t, NewTracker(""), 1)
	var pids []int
	for _, found := range scan(actors["keeper"].started, tree.family.has) {
		pids = append(pids, found.pid)
	}
	assert.ElementsMatch(t, []int{actors["keeper"].pid, actors["plugin"].pid, actors["stubborn"].pid}, pids)
}

func BenchmarkSweepWithNothingLeft(b *testing.B) {
	tracker := NewTracker(b.TempDir())
	for b.Loop() {
		require.NoError(b, tracker.Sweep())
	}
}
