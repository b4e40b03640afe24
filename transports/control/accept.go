package control

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// socketCheckInterval is how often the server looks whether its sockets are still in place.
const socketCheckInterval = 15 * time.Second

// Serve returns once ctx has ended, the sockets are removed and every call is over. It makes a socket again if its
// file is deleted, since the owner's commands and the tools of runs depend on it.
func (s *Server) Serve(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	sockets := []*socket{s.socket}
	if s.parts.StopSocket != "" {
		sockets = append(sockets, &socket{address: s.parts.StopSocket})
	}
	work.Go(func() { s.accept(ctx, s.socket, s.listener, &work) })
	for ctx.Err() == nil {
		for _, one := range sockets {
			listener, err := one.listen()
			s.parts.Troubles.Check(trouble.Condition{
				Name: "socket " + one.address, Trouble: core.Say("trouble.no_socket").With("Path", one.address),
			}, err)
			if listener != nil {
				work.Go(func() { s.accept(ctx, one, listener, &work) })
			}
		}
		select {
		case <-time.After(socketCheckInterval):
		case <-s.checkSockets:
		case <-ctx.Done():
		}
	}
	for _, one := range sockets {
		one.close()
	}
}

// accept returns once the listener is closed.
func (s *Server) accept(ctx context.Context, on *socket, listener net.Listener, calls *sync.WaitGroup) {
	for {
		connection, err := listener.Accept()
		switch {
		case err == nil && isAbstract(on.address) && peerOf(connection) == 0:
			connection.Close()
		case err == nil && on != s.socket:
			// This caller may have found the main socket gone, and will want it next.
			s.checkSockets.Wake()
			calls.Go(func() { s.answer(ctx, connection, true) })
		case err == nil:
			calls.Go(func() { s.answer(ctx, connection, false) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// The error is likely to be temporary, such as too many open files.
			s.parts.Troubles.Record(core.Say("trouble.call_not_accepted").Because(err))
			time.Sleep(100 * time.Millisecond)
		}
	}
}
