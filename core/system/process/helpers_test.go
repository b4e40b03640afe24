//go:build unix

package process

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// TestMain lets the test binary act as every process of a run, in the role that follows --play. Each
// process prints its role and pid once it is ready.
func TestMain(m *testing.M) {
	RunReaperIfAsked()
	if len(os.Args) < 3 || os.Args[1] != "--play" {
		os.Exit(m.Run())
	}
	switch role := os.Args[2]; role {
	case "daemon":
		_, err := NewTracker(os.Args[3]).Start(1, commandFor("plugin", os.Stdout))
		check(err)
	case "plugin":
		fmt.Println("reaper", os.Getppid())
		check(selfCommand("middle").Run())
	case "middle":
		// It exits at once, and leaves an orphan in a session of its own.
		stubborn := selfCommand("stubborn")
		stubborn.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if runtime.GOOS == "linux" {
			stubborn.Env = []string{}
		}
		check(stubborn.Start())
		syscall.Exit(0)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	}
	fmt.Println(os.Args[2], os.Getpid())
	time.Sleep(5 * time.Minute)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func selfCommand(args ...string) *exec.Cmd {
	program, err := os.Executable()
	check(err)
	cmd := exec.Command(program, append([]string{"--play"}, args...)...)
	cmd.Stdout = os.Stdout
	return cmd
}

func commandFor(role string, output *os.File) core.Program {
	return core.Program{Args: []string{"--play", role}, Stdout: output, Stderr: os.Stderr}
}

// byRole is the processes of one run, by role.
type byRole map[string]procInfo

// collect calls start, and waits until the given number of roles have announced themselves.
func collect(t *testing.T, roles int, start func(output *os.File)) byRole {
	t.Helper()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	start(writer)
	writer.Close()

	found, lines := byRole{}, bufio.NewReader(reader)
	t.Cleanup(func() {
		for role := range found {
			found.send(syscall.SIGKILL, role)
		}
	})
	for len(found) < roles {
		var role string
		var pid int
		_, err := fmt.Fscanln(lines, &role, &pid)
		require.NoError(t, err)
		proc, exists := lookUp(pid)
		require.True(t, exists, role)
		found[role] = proc
	}
	return found
}

// startRun starts a reaper, a plugin and its stubborn orphan.
func startRun(t *testing.T, tracker *Tracker, run core.RunID) (tree *Tree, procs byRole) {
	t.Helper()
	procs = collect(t, 3, func(output *os.File) {
		var err error
		tree, err = tracker.Start(run, commandFor("plugin", output))
		require.NoError(t, err)
	})
	return tree, procs
}

// startDaemon starts the same under a daemon that can be killed.
func startDaemon(t *testing.T, dataDir string) byRole {
	t.Helper()
	return collect(t, 4, func(output *os.File) {
		daemon := selfCommand("daemon", dataDir)
		daemon.Stdout = output
		require.NoError(t, daemon.Start())
		go func() { _ = daemon.Wait() }()
	})
}

func (b byRole) send(signal syscall.Signal, roles ...string) {
	for _, role := range roles {
		signalAll(map[int]procInfo{b[role].pid: b[role]}, signal)
	}
}

func (b byRole) alive() (roles []string) {
	for role, proc := range b {
		if proc.isAlive() {
			roles = append(roles, role)
		}
	}
	return roles
}

func (b byRole) awaitOnly(t *testing.T, roles ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.ElementsMatch(t, roles, b.alive())
	}, time.Minute, 10*time.Millisecond)
}
