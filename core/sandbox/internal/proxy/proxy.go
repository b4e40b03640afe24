// Package proxy is the way from one sandbox to the network. A connection comes to it in one of three ways:
//
//   - as a request to an HTTP proxy, from a program that honours HTTP_PROXY and HTTPS_PROXY
//   - to a stand-in address, which the sandbox's DNS server gave a program that ignores them
//   - to a port of the sandbox's loopback that is forwarded to the machine's
//
// Each then takes the same path. The policy or the owner decides on the host, and only then is its name resolved. Each
// address is checked, and one that passed is dialled.
package proxy

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/hints"
)

// Parts are what a Proxy works with.
type Parts struct {
	Doors   core.Doors
	Machine Machine
	// Env has the owner's settings for an upstream proxy and for certificates.
	Env environ.List
	// Ports are those of sandbox.ports. OwnPorts gives those at which Veglia itself can be controlled.
	Ports    []uint16
	OwnPorts func() []uint16
	// Password, if set, must come with every request. It is for a listener that others can reach too.
	Password string
	// Hold is how long a connection waits for an answer.
	Hold time.Duration
	// Listen opens a socket in the sandbox's own network. It is nil if the sandbox has none.
	Listen func(netip.AddrPort) (net.Listener, error)
	// CommandAt names the command that made the connection from one port to another.
	CommandAt func(from, to uint16) string
	Hints     *hints.Hints
}

// Proxy serves one sandbox.
type Proxy struct {
	parts  Parts
	ctx    context.Context
	cancel context.CancelFunc
	// working counts the goroutines that accept, the open connections, and the open requests to the owner.
	working sync.WaitGroup
	// places holds one token for each open connection.
	places chan struct{}

	// forHTTP takes connections to the HTTP server.
	forHTTP         chan net.Conn
	direct, relayed *http.Transport
	upstream        upstream

	requests  requests
	crossings crossings
	standIns  standIns
	listeners listeners
}

// New gives a proxy that has no listener yet.
func New(parts Parts) *Proxy {
	p := &Proxy{parts: parts, places: make(chan struct{}, maxConnections), forHTTP: make(chan net.Conn)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.upstream.configure(parts.Env)
	p.startHTTP()
	return p
}

// Serve takes requests to an HTTP proxy from a listener, and closes it with the proxy.
func (p *Proxy) Serve(listener net.Listener) { p.accept(listener, p.serveHTTP) }

// Close ends every connection. It returns when nothing more will be asked or recorded.
func (p *Proxy) Close() {
	p.listeners.mu.Lock()
	p.cancel()
	p.listeners.mu.Unlock()
	p.working.Wait()
	p.direct.CloseIdleConnections()
	p.relayed.CloseIdleConnections()
}
