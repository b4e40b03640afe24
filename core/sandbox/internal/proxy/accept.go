package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/endpoint"
)

const (
	// maxConnections bounds the proxy's memory and descriptors. Further connections wait in the listener's queue.
	maxConnections = 128
	// longWait is how long a connection waits for a place before the agent is told why.
	longWait = 5 * time.Second
)

// client is a connection from inside the sandbox. It holds its place until it is closed.
type client struct {
	net.Conn
	release func()
	// standsFor is the host whose stand-in address the connection came to. It is nil for a request to the proxy.
	standsFor *endpoint.Endpoint
}

func (c *client) Close() error {
	defer c.release()
	return c.Conn.Close()
}

func (c *client) CloseWrite() error { return closeWrite(c.Conn) }

// reset closes the connection so that the program gets an error, and not an empty answer.
func (c *client) reset() {
	if socket, isTCP := c.Conn.(*net.TCPConn); isTCP {
		_ = socket.SetLinger(0) // It fails only if the connection is closed already.
	}
	c.Close()
}

func addressOf(end net.Addr) netip.AddrPort {
	address, _ := netip.ParseAddrPort(end.String())
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// accept serves each connection of a listener in a goroutine of its own. serve must see to it that the client is
// closed.
func (p *Proxy) accept(listener net.Listener, serve func(*client)) {
	context.AfterFunc(p.ctx, func() { listener.Close() })
	p.working.Go(func() {
		for {
			connection, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				// The daemon may be out of descriptors for a moment.
				time.Sleep(100 * time.Millisecond)
			case p.takePlace():
				go serve(p.newClient(connection))
			default:
				connection.Close()
			}
		}
	})
}

// takePlace waits for room for one more connection. It reports false if the proxy closes first.
func (p *Proxy) takePlace() bool {
	for waited := time.After(longWait); ; {
		select {
		case p.places <- struct{}{}:
			return true
		case <-p.ctx.Done():
			return false
		case <-waited:
			p.parts.Hints.Set("connections", fmt.Sprintf("At most %d connections may leave the sandbox at once, and "+
				"more had to wait. Open fewer at a time.", maxConnections))
		}
	}
}

func (p *Proxy) newClient(connection net.Conn) *client {
	p.working.Add(1)
	// This leaves the place taken, so that Close also waits for whatever serves the connection.
	stop := context.AfterFunc(p.ctx, func() { connection.Close() })
	return &client{Conn: connection, release: sync.OnceFunc(func() {
		stop()
		<-p.places
		p.working.Done()
	})}
}
