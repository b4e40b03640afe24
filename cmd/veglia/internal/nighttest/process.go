package nighttest

import (
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a program that a test started. It is stopped when the test ends.
type Process struct {
	// Input is its standard input.
	Input io.WriteCloser

	tb             testing.TB
	command        *exec.Cmd
	stdout, stderr outputBuffer
	exited         chan struct{}
}

// Spawn starts the built program with some arguments, and does not wait for it.
func (n *Night) Spawn(args ...string) *Process {
	n.tb.Helper()
	return n.spawn(Binary(n.tb), args...)
}

func (n *Night) spawn(program string, args ...string) *Process {
	n.tb.Helper()
	return n.spawnIn(n.Dir, program, args...)
}

func (n *Night) spawnIn(dir, program string, args ...string) *Process {
	n.tb.Helper()
	p := &Process{tb: n.tb, command: exec.Command(program, args...), exited: make(chan struct{})}
	p.command.Dir, p.command.Env = dir, n.Environ
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = &p.stdout, &p.stderr, time.Second
	var err error
	p.Input, err = p.command.StdinPipe()
	require.NoError(n.tb, err)
	require.NoError(n.tb, p.command.Start())
	go func() {
		defer close(p.exited)
		_ = p.command.Wait()
	}()
	n.tb.Cleanup(func() {
		p.Stop()
		if strings.Contains(p.Errors(), "DATA RACE") || strings.Contains(p.Errors(), "panic:") {
			n.tb.Errorf("%s crashed or raced", args)
		}
		if n.tb.Failed() && p.Errors() != "" {
			n.tb.Logf("standard error of %s:\n%s", args, p.Errors())
		}
	})
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Output is its standard output so far.
func (p *Process) Output() string { return p.stdout.String() }

// LastOutput is when it last wrote to its standard output.
func (p *Process) LastOutput() time.Time {
	p.stdout.mu.Lock()
	defer p.stdout.mu.Unlock()
	return p.stdout.last
}

// Errors is its standard error so far.
func (p *Process) Errors() string { return p.stderr.String() }

// WaitOutput returns once its standard output contains a text.
func (p *Process) WaitOutput(text string) {
	p.tb.Helper()
	eventually(p.tb, "the output "+text, func() bool { return strings.Contains(p.Output(), text) })
}

// HasExited reports whether it has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns its exit status.
func (p *Process) Wait() int {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(waitTimeout):
		// A Go program answers SIGQUIT with its stacks.
		_ = p.command.Process.Signal(syscall.SIGQUIT)
		time.AfterFunc(time.Second, func() { _ = p.command.Process.Kill() })
		<-p.exited
		p.tb.Errorf("%s did not exit", p.command.Args)
	}
	return p.command.ProcessState.ExitCode()
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) error { return p.command.Process.Signal(signal) }

// Stop asks it to end, and returns its exit status.
func (p *Process) Stop() int {
	p.tb.Helper()
	if p.Signal(syscall.SIGTERM) != nil {
		_ = p.command.Process.Kill()
	}
	return p.Wait()
}

// Kill is kill -9.
func (p *Process) Kill() {
	p.tb.Helper()
	_ = p.command.Process.Kill()
	p.Wait()
}

type outputBuffer struct {
	mu   sync.Mutex
	text strings.Builder
	last time.Time
}

func (b *outputBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last = time.Now()
	return b.text.Write(data)
}

func (b *outputBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
