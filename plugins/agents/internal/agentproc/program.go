// Package agentproc is what the built-in agent plugins share: running a program that talks over its standard
// streams, tracking its tool calls, reading its settings, and making diffs of its edits.
package agentproc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

const (
	// stopTimeout is how long a stopped program has to end by itself before SIGTERM, and then before SIGKILL.
	stopTimeout = time.Second
	// exitTimeout is the time that a program has to save its conversation once it is over.
	exitTimeout = 10 * time.Second
	// stderrTailSize is how much of the end of standard error explains an early exit.
	stderrTailSize = 2 << 10
)

// Launch says how to start a profile's program.
type Launch struct {
	// DefaultCommand is the program of a profile that names none.
	DefaultCommand string
	Dir            string
	Args           []string
	// Env holds NAME=value entries that win over the profile's.
	Env []string
}

func (l Launch) command(ctx context.Context, profile sdk.Profile) *exec.Cmd {
	cmd := profile.Cmd(ctx, l.DefaultCommand, l.Args...)
	cmd.Dir = l.Dir
	cmd.Env = append(cmd.Env, l.Env...)
	cmd.WaitDelay = stopTimeout
	cmd.Cancel = func() error {
		if cmd.Process.Signal(syscall.SIGTERM) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	return cmd
}

// Program is a running agent program. Reading and writing it use its standard output and input.
type Program struct {
	stdin      io.WriteCloser
	stdout     *io.PipeReader
	supervisor sdk.Supervisor
	terminate  context.CancelFunc
	exited     chan struct{}

	// status and lastWords may be read once exited is closed.
	status     string
	stderrTail []byte

	writing sync.Mutex
}

// Start runs a program, with its standard error as the run's output. When ctx ends, the program
// has a moment to act on whatever the plugin tells it, and is then ended by signals.
func Start(ctx context.Context, profile sdk.Profile, launch Launch, supervisor sdk.Supervisor) (*Program, error) {
	processCtx, terminate := context.WithCancel(context.WithoutCancel(ctx))
	stdout, feed := io.Pipe()
	p := &Program{stdout: stdout, supervisor: supervisor, terminate: terminate, exited: make(chan struct{})}

	cmd := launch.command(processCtx, profile)
	cmd.Stdout, cmd.Stderr = feed, errorStream{p}
	var err error
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		terminate()
		return nil, cannotStart(err)
	}

	release := context.AfterFunc(ctx, func() { time.AfterFunc(stopTimeout, terminate) })
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome.
		release()
		p.status = cmd.ProcessState.String()
		close(p.exited)
		feed.Close()
	}()
	return p, nil
}

func cannotStart(err error) error {
	return fmt.Errorf("cannot start the agent's program: %w; "+
		"install it, or give its path as command in the profile", err)
}

func (p *Program) Read(data []byte) (int, error) { return p.stdout.Read(data) }

func (p *Program) Write(data []byte) (int, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.stdin.Write(data)
}

// Send writes one line of JSON. A failure means that the program is gone, which its reader learns.
func (p *Program) Send(message any) { _ = json.NewEncoder(p).Encode(message) }

// Note adds a line of the plugin's own to the run's output. It is for what costs the owner nothing, since only the
// run's log has it.
func (p *Program) Note(format string, values ...any) {
	p.supervisor.Observe(sdk.Event{Output: "veglia: " + fmt.Sprintf(format, values...) + "\n"})
}

// MissingServer tells the owner that the agent works without an MCP server.
func (p *Program) MissingServer(name, cause string) {
	p.supervisor.Observe(sdk.Event{Trouble: &sdk.Trouble{Kind: sdk.MissingMCPServer, Subject: name, Detail: cause}})
}

// CloseInput closes the program's input, which tells it to exit.
func (p *Program) CloseInput() { p.stdin.Close() }

// Terminate sends SIGTERM now, and SIGKILL a moment later.
func (p *Program) Terminate() { p.terminate() }

// Close closes the program's input, and returns once it has exited. Any output that is still unread is dropped.
// Close may be called more than once.
func (p *Program) Close() {
	p.CloseInput()
	go func() { _, _ = io.Copy(io.Discard, p.stdout) }()
	p.Wait()
}

// Wait returns once the program has exited, and ends one that takes too long. Its output must be
// read meanwhile.
func (p *Program) Wait() {
	timer := time.AfterFunc(exitTimeout, p.terminate)
	<-p.exited
	timer.Stop()
	p.terminate()
}

// EndedEarly closes a program that did not finish its conversation, and gives an error with its exit status and
// the end of its standard error.
func (p *Program) EndedEarly() error {
	p.Close()
	text := fmt.Sprintf("the agent's program ended before it had finished (%s)\n%s", p.status, p.stderrTail)
	return errors.New(strings.TrimSpace(text))
}

type errorStream struct{ program *Program }

func (s errorStream) Write(data []byte) (int, error) {
	s.program.supervisor.Observe(sdk.Event{Output: string(data)})
	s.program.stderrTail = append(s.program.stderrTail, data...)
	s.program.stderrTail = s.program.stderrTail[max(0, len(s.program.stderrTail)-stderrTailSize):]
	return len(data), nil
}
