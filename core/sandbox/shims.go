package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

const (
	// maxCalls bounds the calls of one box that are served at once. More wait for their turn.
	maxCalls = 256
	// callTimeout is how long a shim has to say what it wants.
	callTimeout = time.Minute
)

// call is one start of a shim. All of it comes from inside a box, and any program there can send one.
type call struct {
	wire.Command
	stdin, stdout, stderr *os.File
}

// handler serves a call. ctx ends when the shim is killed or the sandbox closes. An error is printed for the caller,
// and fails the call.
type handler func(ctx context.Context, call call) (shim.Reply, error)

// shimServer serves the shims of one box.
type shimServer struct {
	// folder has the socket, and under bin a link to the binary for each shim. The box cannot change it.
	folder string
	self   string
	// shownAt is where the box sees the folder.
	shownAt  string
	listener *net.UnixListener
	handlers map[string]handler
}

func (s *sandbox) listenToShims() (err error) {
	if s.agentShims, err = s.newShimServer("agent-shims"); err == nil {
		s.commandShims, err = s.newShimServer("shims")
	}
	return err
}

func (s *sandbox) newShimServer(name string) (_ *shimServer, err error) {
	server := &shimServer{folder: s.own(name), self: s.self, shownAt: shim.Dir, handlers: map[string]handler{}}
	err = os.MkdirAll(filepath.Join(server.folder, "bin"), 0o700)
	if s.method.HasMounts() {
		err = errors.Join(err, server.write("veglia", ""))
	} else {
		server.shownAt = server.folder
		err = errors.Join(err, os.Symlink(s.self, server.shown("veglia")))
	}
	if err != nil {
		return nil, err
	}
	server.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(server.folder, shim.SocketName)})
	if err == nil {
		context.AfterFunc(s.ctx, func() { server.listener.Close() })
	}
	return server, err
}

func (s *sandbox) serveShims() error {
	var serving sync.WaitGroup
	for _, server := range []*shimServer{s.agentShims, s.commandShims} {
		serving.Go(func() { server.serve(s.ctx) })
	}
	s.onClose(func() error {
		serving.Wait()
		return nil
	})
	return nil
}

func (v *shimServer) showIn(l *layout) {
	l.put(box.ReadOnly, v.shown(""), v.folder)
	l.put(box.ReadOnly, v.shown("veglia"), v.self)
}

// shown gives the path at which the box sees a file of the server's folder.
func (v *shimServer) shown(name string) string { return filepath.Join(v.shownAt, name) }

// env leads the shims of a box that has no mounts to their socket.
func (v *shimServer) env() []string {
	return []string{shim.SocketVariable + "=" + v.shown(shim.SocketName)}
}

// shownBin is where the box finds the programs that were offered.
func (v *shimServer) shownBin() string { return v.shown("bin") }

// write puts a file where the box can read it, at shown(name).
func (v *shimServer) write(name, text string) error {
	return os.WriteFile(filepath.Join(v.folder, name), []byte(text), 0o600)
}

// addTo appends to a file that write has made.
func (v *shimServer) addTo(name, text string) error {
	before, err := os.ReadFile(filepath.Join(v.folder, name))
	if err != nil {
		return err
	}
	return v.write(name, string(before)+text)
}

// offer gives the box a program, and returns its path there. Call it before the server starts, with a name that
// package shim knows.
func (v *shimServer) offer(name string, serve handler) (string, error) {
	v.handlers[name] = serve
	return filepath.Join(v.shownBin(), name), os.Symlink(v.shown("veglia"), filepath.Join(v.folder, "bin", name))
}

// serve returns when ctx has ended, and every call with it.
func (v *shimServer) serve(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	places := make(chan struct{}, maxCalls)
	for ctx.Err() == nil {
		places <- struct{}{}
		caller, err := v.accept()
		if err != nil {
			// The daemon may be out of descriptors for a moment.
			<-places
			select {
			case <-ctx.Done():
			case <-time.After(100 * time.Millisecond):
			}
			continue
		}
		calls.Go(func() {
			defer func() { <-places }()
			v.answer(ctx, caller)
		})
	}
}

func (v *shimServer) accept() (*wire.Conn, error) {
	connection, err := v.listener.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	socket, err := connection.File()
	if err != nil {
		return nil, err
	}
	return wire.Adopt(socket)
}

func (v *shimServer) answer(ctx context.Context, caller *wire.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, caller.Close)

	var command wire.Command
	// A deadline cannot be set only on a closed connection, which fails the next call as well.
	_ = caller.SetDeadline(time.Now().Add(callTimeout))
	streams, err := caller.Receive(&command)
	defer wire.CloseAll(streams)
	if err != nil || len(streams) != 3 || len(command.Args) == 0 || slices.ContainsFunc(streams, isFolder) {
		return
	}
	_ = caller.SetDeadline(time.Time{})
	go func() {
		defer cancel()
		caller.AwaitEnd()
	}()

	var reply shim.Reply
	name := shim.Name(command.Args[0])
	if serve := v.handlers[name]; serve != nil {
		reply, err = serve(ctx, call{command, streams[0], streams[1], streams[2]})
	} else {
		err = fmt.Errorf("%s is not available in the sandbox", name)
	}
	if err != nil {
		reply = shim.Reply{Status: shim.StatusFailed, Error: err.Error()}
	}
	_ = caller.Send(reply) // The shim may have been killed.
}

// isFolder finds a stream through which one box would reach the files of another.
func isFolder(stream *os.File) bool {
	info, err := stream.Stat()
	return err != nil || info.IsDir()
}

// runIn runs a program with a call's streams, and gives its status as the call's.
func (c call) runIn(ctx context.Context, place *box.Box, command wire.Command) (shim.Reply, error) {
	started, err := place.Start(command, c.stdin, c.stdout, c.stderr)
	if err != nil {
		return shim.Reply{}, err
	}
	return shim.Reply{Status: started.Wait(ctx)}, nil
}

// withoutInput serves a call with the null device as its standard input.
func (c call) withoutInput(serve func(call) (shim.Reply, error)) (_ shim.Reply, err error) {
	if c.stdin, err = os.Open(os.DevNull); err != nil {
		return shim.Reply{}, err
	}
	defer c.stdin.Close()
	return serve(c)
}
