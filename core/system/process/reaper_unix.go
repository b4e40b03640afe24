//go:build unix

package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	// reaperFlag is the hidden first argument that makes this program a reaper.
	reaperFlag = "--keep"
	// socketFD is the reaper's end of a socket to the daemon. One byte from the daemon starts the
	// program, and the end of its input stops the tree. The reaper writes the program's outcome.
	socketFD = 3
)

// RunReaperIfAsked takes this process over, and exits, when it was started as a reaper. A program that
// uses a Tracker calls it before anything else.
func RunReaperIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != reaperFlag {
		return
	}
	syscall.CloseOnExec(socketFD)
	if err := runReaper(os.NewFile(socketFD, "daemon"), os.Args[2], os.Args[3:]); err != nil {
		os.Exit(1)
	}
	// Unlike os.Exit, this does not linger for a second under the race detector.
	syscall.Exit(0)
}

// runReaper runs a program, and returns nil once nothing is left below this process.
func runReaper(daemon *os.File, path string, argv []string) error {
	treeMark := parseMark(os.Getenv(markVariable))
	if treeMark == 0 {
		return errors.New("no mark")
	}
	signalled, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	ending, stop := context.WithCancel(signalled)
	defer stop()

	program, err := startProgram(daemon, treeMark, path, argv)
	if err != nil {
		fmt.Fprint(daemon, err)
		return nil
	}
	// Whoever holds the other end of the program's input must see it close when the program exits.
	os.Stdin.Close()
	childless := make(chan struct{})
	go func() {
		defer close(childless)
		reap(program, func(outcome string) {
			fmt.Fprint(daemon, outcome)
			stop()
		})
	}()
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, daemon)
	}()
	<-ending.Done()
	return terminateDescendants(treeMark, childless)
}

func startProgram(daemon io.Reader, treeMark mark, path string, argv []string) (pid int, err error) {
	if err := becomeReaper(treeMark); err != nil {
		return 0, err
	}
	offerToBeKilledFirst()
	if _, err := daemon.Read(make([]byte, 1)); err != nil {
		return 0, err
	}
	return syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		// The program gets a process group of its own, so that signalling that group spares the reaper.
		Sys: &syscall.SysProcAttr{Setpgid: true},
	})
}

// reap collects every child, adopted ones too, until there is none.
func reap(program int, exited func(outcome string)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == program && status.Signaled():
			exited("signal: " + status.Signal().String())
		case pid == program:
			exited("exit status " + strconv.Itoa(status.ExitStatus()))
		}
	}
}

func terminateDescendants(treeMark mark, childless <-chan struct{}) error {
	reaper, _ := lookUp(os.Getpid())
	members := func() []procInfo {
		if found, complete := descendantsOf(reaper.pid, math.MaxInt); complete {
			return found
		}
		return scan(reaper.started, func(chain ancestry) bool { return chain.belongsTo(reaper.pid, treeMark) })
	}
	// A listing can miss a process that forks and exits while it is made. So the work is done only
	// when the system says that this process has no child left.
	for {
		if err := terminate(members); err != nil {
			return err
		}
		select {
		case <-childless:
			return nil
		case <-time.After(maxPollInterval):
		}
	}
}
