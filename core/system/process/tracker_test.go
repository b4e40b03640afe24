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
	assert.Empty(t, stopped.alive())
	assert.Equal(t, "signal: terminated", tree.Outcome(), "a process is asked before it is killed")
	assert.NoError(t, tree.Stop())
	assert.Len(t, other.alive(), 3)

	tracker.StopAll()
	assert.Empty(t, other.alive())
}

func TestATreeEndsWithItsPluginOrItsReaper(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"plugin", "reaper"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			tracker := NewTracker(t.TempDir())
			tree, procs := startRun(t, tracker, 1)
			_, other := startRun(t, tracker, 2)
			procs.send(syscall.SIGKILL, victim)
			assert.Equal(t, "signal: killed", tree.Outcome())
			assert.Empty(t, procs.alive())
			assert.Len(t, other.alive(), 3)
		})
	}
}

func TestFrozenProcessesAreStopped(t *testing.T) {
	t.Parallel()
	tree, procs := startRun(t, NewTracker(""), 1)
	procs.send(syscall.SIGSTOP, "reaper", "plugin", "stubborn")
	require.NoError(t, tree.Stop())
	assert.Empty(t, procs.alive())
}

func TestKillingTheDaemonEndsItsRuns(t *testing.T) {
	t.Parallel()
	for _, victims := range [][]string{{"daemon"}, {"daemon", "plugin"}} {
		procs := startDaemon(t, t.TempDir())
		procs.send(syscall.SIGKILL, victims...)
		procs.awaitOnly(t)
	}
}

func TestARestartEndsWhatIsLeftWhenTheReaperWasKilledToo(t *testing.T) {
	t.Parallel()
	dataDir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dataDir, link))
	crashed, neighbour := startDaemon(t, dataDir), startDaemon(t, t.TempDir())
	crashed.send(syscall.SIGSTOP, "daemon", "reaper")
	crashed.send(syscall.SIGKILL, "reaper", "daemon", "plugin")
	crashed.awaitOnly(t, "stubborn")

	restarted := NewTracker(link)
	_, fresh := startRun(t, restarted, 1)
	require.NoError(t, restarted.Sweep())
	assert.Empty(t, crashed.alive())
	assert.Len(t, neighbour.alive(), 4, "another daemon's run is left alone")
	assert.Len(t, fresh.alive(), 3, "a live run is left alone")
}

func TestRunOfKnowsEveryProcessOfARunAndNoOther(t *testing.T) {
	t.Parallel()
	tracker := NewTracker(t.TempDir())
	_, first := startRun(t, tracker, 7)
	_, second := startRun(t, tracker, 8)
	neighbour := startDaemon(t, t.TempDir())

	for expected, procs := range map[core.RunID]byRole{7: first, 8: second, 0: neighbour} {
		for role, proc := range procs {
			run, inside := tracker.RunOf(proc.pid)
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
	procs := collect(t, 4, func(output *os.File) {
		command := commandFor("daemon", output)
		command.Args = append(command.Args, t.TempDir())
		var err error
		tree, err = tracker.Start(3, command)
		require.NoError(t, err)
	})
	if runtime.GOOS == "linux" {
		run, _ := tracker.RunOf(procs["stubborn"].pid)
		assert.Equal(t, core.RunID(3), run, "though it has another mark")
	}
	require.NoError(t, tree.Stop())
	procs.awaitOnly(t)
}

func TestAReusedPidIsNotSignalled(t *testing.T) {
	t.Parallel()
	_, procs := startRun(t, NewTracker(""), 1)
	earlier := procs["plugin"]
	earlier.started--
	listed := []procInfo{earlier}
	require.NoError(t, terminate(func() (found []procInfo) {
		found, listed = listed, nil
		return found
	}))
	assert.Never(t, func() bool { return !procs["plugin"].isAlive() }, 100*time.Millisecond, 10*time.Millisecond)
}

func TestTheOutcomeSaysHowTheProgramEnded(t *testing.T) {
	t.Parallel()
	for outcome, command := range map[string]core.Program{
		"exit status 3": {
			Path: "/bin/sh", Args: []string{"-c", `read -r line || exit "$STATUS"`}, Env: []string{"STATUS=3"},
		},
		"signal: terminated":        {Path: "/bin/sh", Args: []string{"-c", "kill 0"}},
		"no such file or directory": {Path: filepath.Join(t.TempDir(), "missing")},
	} {
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		tree, err := NewTracker("").Start(1, command)
		require.NoError(t, err)
		assert.Equal(t, outcome, tree.Outcome())
	}
}

// The scan is all that macOS has, and Linux uses it when the reaper is gone.
func TestTheScanFindsTheWholeTree(t *testing.T) {
	t.Parallel()
	tree, procs := startRun(t, NewTracker(""), 1)
	var pids []int
	for _, found := range scan(procs["reaper"].started, tree.os.has) {
		pids = append(pids, found.pid)
	}
	assert.ElementsMatch(t, []int{procs["reaper"].pid, procs["plugin"].pid, procs["stubborn"].pid}, pids)
}

func BenchmarkSweepWithNothingLeft(b *testing.B) {
	tracker := NewTracker(b.TempDir())
	for b.Loop() {
		require.NoError(b, tracker.Sweep())
	}
}
