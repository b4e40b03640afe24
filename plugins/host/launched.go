package host

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/system/process"
)

// launched is a plugin's process tree, in the shape that go-plugin wants. With it go-plugin only
// shakes hands and connects: its own ways to start and kill leave children behind, and can block.
type launched struct {
	tree   *process.Tree
	stdout *os.File
	stderr *os.File
	// greeting waits for the first line of standard output, or for its end.
	greeting func() string
	// drained is closed once go-plugin has read all that the plugin printed.
	drained chan struct{}
}

// maxGreeting has room for the certificate that a greeting may hold.
const maxGreeting = 4 << 10

func launch(command process.Command, start func(process.Command) (*process.Tree, error)) (_ *launched, err error) {
	started := &launched{drained: make(chan struct{})}
	defer func() {
		if err != nil {
			started.closePipes()
		}
	}()
	if started.stdout, command.Stdout, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer command.Stdout.Close()
	if started.stderr, command.Stderr, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer command.Stderr.Close()
	if started.tree, err = start(command); err != nil {
		return nil, err
	}
	started.greeting = sync.OnceValue(started.readGreeting)
	return started, nil
}

// readGreeting reads one line, and discards the rest so that a talkative plugin never blocks.
func (l *launched) readGreeting() string {
	line, _ := bufio.NewReaderSize(l.stdout, maxGreeting).ReadSlice('\n')
	go func() { _, _ = io.Copy(io.Discard, l.stdout) }()
	return strings.TrimSpace(string(line))
}

// stop ends the tree, and returns once its last words have been read.
func (l *launched) stop() error {
	err := l.tree.Stop()
	select {
	case <-l.drained:
	case <-time.After(time.Second):
		// A process that could not be ended still holds a pipe.
	}
	l.closePipes()
	return err
}

func (l *launched) closePipes() {
	l.stdout.Close()
	l.stderr.Close()
}

func (l *launched) Stdout() io.ReadCloser {
	return io.NopCloser(strings.NewReader(l.greeting() + "\n"))
}

func (l *launched) Stderr() io.ReadCloser { return l.stderr }

// Wait is called once both outputs have ended.
func (l *launched) Wait(context.Context) error {
	close(l.drained)
	<-l.tree.Done()
	return nil
}

// Kill leaves it to stop, which follows every failed start.
func (*launched) Kill(context.Context) error { return nil }

func (*launched) Start(context.Context) error     { return nil }
func (*launched) Diagnose(context.Context) string { return "" }
func (*launched) Name() string                    { return "" }
func (*launched) ID() string                      { return "" }

func (*launched) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*launched) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
