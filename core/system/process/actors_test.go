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

// The test binary plays every process of a run. Each prints its role and pid once it is ready.
func TestMain(m *testing.M) {
	KeepIfAsked()
	if len(os.Args) < 3 || os.Args[1] != "--play" {
		os.Exit(m.Run())
	}
	switch role := os.Args[2]; role {
	case "daemon":
		_, err := NewTracker(os.Args[3]).Start(1, playing("plugin", os.Stdout))
		check(err)
	case "plugin":
		fmt.Println("keeper", os.Getppid())
		check(again("middle").Run())
	case "middle":
		// It exits at once, and leaves an orphan in a session of its own.
		stubborn := again("stubborn")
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

func again(args ...string) *exec.Cmd {
	program, err := os.Executable()
	check(err)
	cmd := exec.Command(program, append([]string{"--play"}, args...)...)
	cmd.Stdout = os.Stdout
	return cmd
}

func playing(role string, output *os.File) Command {
	return Command{Args: []string{"--play", role}, Stdout: output, Stderr: os.Stderr}
}

// cast is the processes of one run, by role.
type cast map[string]entry

// gather calls start, and waits until so many roles have announced themselves.
func gather(t *testing.T, roles int, start func(output *os.File)) cast {
	t.Helper()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	start(writer)
	writer.Close()

	found, lines := cast{}, bufio.NewReader(reader)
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
		actor, exists := lookUp(pid)
		require.True(t, exists, role)
		found[role] = actor
	}
	return found
}

// startRun starts a keeper, a plugin and its stubborn orphan.
func startRun(t *testing.T, tracker *Tracker, run core.RunID) (tree *Tree, actors cast) {
	t.Helper()
	actors = gather(t, 3, func(output *os.File) {
		var err error
		tree, err = tracker.Start(run, playing("plugin", output))
		require.NoError(t, err)
	})
	return tree, actors
}

// startDaemon starts the same under a daemon that can be killed.
func startDaemon(t *testing.T, dataDir string) cast {
	t.Helper()
	return gather(t, 4, func(output *os.File) {
		daemon := again("daemon", dataDir)
		daemon.Stdout = output
		require.NoError(t, daemon.Start())
		go func() { _ = daemon.Wait() }()
	})
}

func (c cast) send(signal syscall.Signal, roles ...string) {
	for _, role := range roles {
		signalAll(map[int]entry{c[role].pid: c[role]}, signal)
	}
}

func (c cast) living() (roles []string) {
	for role, actor := range c {
		if actor.isAlive() {
			roles = append(roles, role)
		}
	}
	return roles
}

func (c cast) awaitOnly(t *testing.T, roles ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.ElementsMatch(t, roles, c.living()) }, time.Minute, 10*time.Millisecond)
}
