package host

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// pluginProcess is a plugin's process tree, as a runner.Runner for go-plugin. It leaves go-plugin only the
// handshake and the connection, because go-plugin's own ways to start and kill a process leave its children
// behind, and can block.
type pluginProcess struct {
	tree   core.Process
	stdout *os.File
	stderr *os.File
	// handshake waits for the first line of standard output, or for its end.
	handshake func() string
	// drained is closed once go-plugin has read all that the plugin printed.
	drained chan struct{}
}

// maxHandshake has room for the certificate that a handshake line may hold.
const maxHandshake = 4 << 10

func launch(command core.Program, start func(core.Program) (core.Process, error)) (_ *pluginProcess, err error) {
	started := &pluginProcess{drained: make(chan struct{})}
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
	started.handshake = sync.OnceValue(started.readHandshake)
	return started, nil
}

// readHandshake reads one line, and discards the rest so that a plugin that prints a lot never blocks.
func (p *pluginProcess) readHandshake() string {
	line, _ := bufio.NewReaderSize(p.stdout, maxHandshake).ReadSlice('\n')
	go func() { _, _ = io.Copy(io.Discard, p.stdout) }()
	return strings.TrimSpace(string(line))
}

// stop ends the tree, and returns once all of its output has been read.
func (p *pluginProcess) stop() error {
	err := p.tree.Stop()
	select {
	case <-p.drained:
	case <-time.After(time.Second):
		// A process that could not be ended still holds a pipe.
	}
	p.closePipes()
	return err
}

func (p *pluginProcess) closePipes() {
	p.stdout.Close()
	p.stderr.Close()
}

func (p *pluginProcess) Stdout() io.ReadCloser {
	return io.NopCloser(strings.NewReader(p.handshake() + "\n"))
}

func (p *pluginProcess) Stderr() io.ReadCloser { return p.stderr }

// Wait is called once both outputs have ended.
func (p *pluginProcess) Wait(context.Context) error {
	close(p.drained)
	<-p.tree.Done()
	return nil
}

// Kill does nothing. The host calls stop after every failed start.
func (*pluginProcess) Kill(context.Context) error { return nil }

func (*pluginProcess) Start(context.Context) error     { return nil }
func (*pluginProcess) Diagnose(context.Context) string { return "" }
func (*pluginProcess) Name() string                    { return "" }
func (*pluginProcess) ID() string                      { return "" }

func (*pluginProcess) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*pluginProcess) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
