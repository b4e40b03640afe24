//go:build unix

package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	keeperFlag = "--keep"
	// lineFD is the keeper's end of a socket to the daemon. One byte from the daemon starts the
	// program, and the end of its input stops the tree. The keeper writes the program's outcome.
	lineFD = 3
)

// KeepIfAsked takes this process over, and exits, when it was started as a keeper. A program that
// uses a Tracker calls it before anything else.
func KeepIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != keeperFlag {
		return
	}
	syscall.CloseOnExec(lineFD)
	if err := keep(os.NewFile(lineFD, "daemon"), os.Args[2], os.Args[3:]); err != nil {
		os.Exit(1)
	}
	// Unlike os.Exit, this does not linger for a second under the race detector.
	syscall.Exit(0)
}

// keep runs a program, and returns nil once nothing is left below this process.
func keep(daemon *os.File, path string, argv []string) error {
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
	return endAllBelow(treeMark, childless)
}

func startProgram(daemon io.Reader, treeMark mark, path string, argv []string) (pid int, err error) {
	if err := becomeKeeper(treeMark); err != nil {
		return 0, err
	}
	if _, err := daemon.Read(make([]byte, 1)); err != nil {
		return 0, err
	}
	return syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		// In a group of its own, a program that signals its group spares the keeper.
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

func endAllBelow(treeMark mark, childless <-chan struct{}) error {
	keeper, _ := lookUp(os.Getpid())
	members := func() []entry {
		if found, complete := descendants(); complete {
			return found
		}
		return scan(keeper.started, func(line lineage) bool { return line.belongsTo(keeper.pid, treeMark) })
	}
	// A list can miss a process that forks and exits meanwhile. Having no child cannot.
	for {
		if err := end(members); err != nil {
			return err
		}
		select {
		case <-childless:
			return nil
		case <-time.After(longestPoll):
		}
	}
}
