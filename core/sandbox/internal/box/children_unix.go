//go:build unix

package box

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// gracePeriod is the time between asking a process to end and killing it.
const gracePeriod = time.Second

// launch is a program to start.
type launch struct {
	command    wire.Command
	files      []*os.File
	attributes *syscall.SysProcAttr
	// restrict, if set, confines a thread for this program alone to start from.
	restrict func() error
}

// children starts a box's programs, and collects them and any orphans when they exit.
type children struct {
	// onThread runs a function on the restricted thread.
	onThread chan func()
	// childless gets a value whenever the last child has been collected.
	childless chan struct{}

	mu sync.Mutex
	// awaited has the reply socket of each program whose exit the daemon waits for.
	awaited map[int]*wire.Conn
}

func newChildren(restrictThread func() error) (*children, error) {
	c := &children{onThread: make(chan func()), childless: make(chan struct{}, 1), awaited: map[int]*wire.Conn{}}
	restricted := make(chan error)
	go func() {
		// The thread is never unlocked, so no other goroutine runs on it, and Go starts no thread from it.
		runtime.LockOSThread()
		restricted <- restrictThread()
		for do := range c.onThread {
			do()
		}
	}()
	// Every signal is caught, so that a command's `kill 1` or `pkill` does not end the box. Each is a chance that a
	// child has exited.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals)
	go func() {
		for range signals {
			c.collect()
		}
	}()
	return c, <-restricted
}

// start answers a request to start a program, now and when it exits.
func (c *children) start(program launch, replies *wire.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pid, err := c.fork(program)
	started := replyTo(err)
	started.PID = pid
	_ = replies.Send(started) // If nobody listens, AwaitEnd returns at once.
	if err != nil {
		replies.Close()
		return
	}
	c.awaited[pid] = replies
	go func() {
		replies.AwaitEnd()
		replies.Close()
		c.abandon(pid, replies)
	}()
}

func (c *children) fork(program launch) (pid int, err error) {
	command := program.command
	attributes := &syscall.ProcAttr{Dir: command.Dir, Env: append(command.Env, inherited()...), Sys: program.attributes}
	attributes.Sys.Setsid = true
	for _, file := range program.files {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	forked := make(chan struct{})
	fork := func() {
		defer close(forked)
		if err == nil {
			pid, err = syscall.ForkExec(command.Path, command.Args, attributes)
		}
	}
	if program.restrict == nil {
		c.onThread <- fork
	} else {
		go func() {
			// The thread ends with this goroutine.
			runtime.LockOSThread()
			err = program.restrict()
			fork()
		}()
	}
	<-forked
	if err == nil {
		return pid, nil
	}
	if _, missing := os.Stat(command.Dir); command.Dir != "" && missing != nil {
		return 0, fmt.Errorf("enter %s: %w", command.Dir, err)
	}
	return 0, fmt.Errorf("start %s: %w", command.Path, err)
}

// abandon ends the process group of a program that the daemon no longer waits for, unless the program has exited.
func (c *children) abandon(pid int, replies *wire.Conn) {
	c.mu.Lock()
	isRunning := c.awaited[pid] == replies
	c.mu.Unlock()
	if !isRunning {
		return
	}
	// A group's number is not used again while it has a member, and it is given up as soon as it has none.
	sent := syscall.Kill(-pid, syscall.SIGTERM)
	for deadline := time.Now().Add(gracePeriod); sent == nil; sent = syscall.Kill(-pid, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			return
		}
		time.Sleep(gracePeriod / 100)
	}
}

func (c *children) collect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			select {
			case c.childless <- struct{}{}:
			default:
			}
		}
		if pid <= 0 {
			return
		}
		if replies := c.awaited[pid]; replies != nil {
			delete(c.awaited, pid)
			_ = replies.Send(reply{Status: shellStatus(status)}) // The daemon may have given the program up.
		}
	}
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// endAll asks the box's programs to end, and waits a moment. Whatever is left is killed when this process exits: by
// the kernel in a box with its own processes, and otherwise by the run's reaper.
func (c *children) endAll() {
	c.mu.Lock()
	for pid := range c.awaited {
		_ = syscall.Kill(-pid, syscall.SIGTERM)
	}
	if os.Getpid() == 1 {
		// To the first process of a namespace, -1 is every other process in that namespace, and no more.
		_ = syscall.Kill(-1, syscall.SIGTERM)
	}
	select {
	case <-c.childless:
	default:
	}
	c.mu.Unlock()
	c.collect()
	select {
	case <-c.childless:
	case <-time.After(gracePeriod):
	}
}
