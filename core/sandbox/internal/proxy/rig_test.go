package proxy_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/hints"
	"github.com/veglia-bot/veglia/core/sandbox/internal/proxy"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// machine is a made-up network. It dials nothing but the test's own servers, which stand in for its addresses.
type machine struct {
	mu      sync.Mutex
	names   map[string][]netip.Addr
	servers map[string]string
	// silent is an address that never answers.
	silent           string
	own              []netip.Prefix
	lookedUp, dialed []string
}

func (m *machine) name(name string, addresses ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.names[name] = nil
	for _, address := range addresses {
		m.names[name] = append(m.names[name], netip.MustParseAddr(address))
	}
}

func (m *machine) LookUp(_ context.Context, name string) ([]netip.Addr, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lookedUp = append(m.lookedUp, name); m.names[name] == nil {
		return nil, errors.New("no such host")
	}
	return m.names[name], nil
}

func (m *machine) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	m.mu.Lock()
	m.dialed = append(m.dialed, address)
	server, isSilent := m.servers[address], address == m.silent
	m.mu.Unlock()
	if isSilent {
		<-ctx.Done()
	}
	if server == "" {
		return nil, errors.New("connection refused")
	}
	return (&net.Dialer{}).DialContext(ctx, network, server)
}

func (m *machine) Addresses() ([]netip.Prefix, error) { return m.own, nil }
func (m *machine) ListeningPorts() []uint16           { return nil }

func (m *machine) activity() (lookedUp, dialed []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.lookedUp), slices.Clone(m.dialed)
}

// rig is a proxy with a real policy on a made-up machine. Change its parts before start.
type rig struct {
	t testing.TB
	proxy.Parts
	doors   *sandboxtest.Doors
	machine *machine
	proxy   *proxy.Proxy
	// open connects to the proxy.
	open    func() net.Conn
	address string
}

func newRig(t testing.TB, allowed ...string) *rig {
	r := &rig{t: t, doors: &sandboxtest.Doors{}}
	r.machine = &machine{names: map[string][]netip.Addr{}, servers: map[string]string{}}
	r.doors.AllowHosts(allowed...)
	r.Parts = proxy.Parts{
		Doors: r.doors, Machine: r.machine, Hold: core.ConnectionHold, Hints: &hints.Hints{},
		OwnPorts: func() []uint16 { return []uint16{7787} }, CommandAt: func(_, _ uint16) string { return "make" },
	}
	return r
}

func (r *rig) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	return listener
}

func (r *rig) start() *rig {
	listener := r.listen()
	r.address = listener.Addr().String()
	r.open = func() net.Conn {
		connection, err := net.Dial("tcp", r.address)
		require.NoError(r.t, err)
		return connection
	}
	return r.startOn(listener)
}

func (r *rig) startOn(listener net.Listener) *rig {
	r.proxy = proxy.New(r.Parts)
	r.t.Cleanup(r.proxy.Close)
	r.proxy.Serve(listener)
	return r
}

// startInFakeTime starts the proxy without sockets, for package synctest.
func (r *rig) startInFakeTime() *rig {
	listener := pipeListener{make(chan net.Conn)}
	r.open = func() net.Conn {
		ours, theirs := net.Pipe()
		listener.accepted <- theirs
		return ours
	}
	return r.startOn(listener)
}

type pipeListener struct{ accepted chan net.Conn }

func (l pipeListener) Accept() (net.Conn, error) {
	if connection, isOpen := <-l.accepted; isOpen {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error {
	close(l.accepted)
	return nil
}

func (pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// serve puts a web server at addresses of the made-up machine.
func (r *rig) serve(handler http.Handler, addresses ...string) {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	r.place(server.Listener, addresses...)
}

func (r *rig) place(server net.Listener, addresses ...string) {
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	for _, address := range addresses {
		r.machine.servers[address] = server.Addr().String()
	}
}

// serveTCP puts a server of any protocol at an address.
func (r *rig) serveTCP(address string, serve func(net.Conn)) {
	listener := r.listen()
	r.place(listener, address)
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go func() {
				defer connection.Close()
				serve(connection)
			}()
		}
	}()
}

// echoRequest answers with the parts of a request that a proxy could change.
var echoRequest = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s %v %s", r.Method, r.Host, r.RequestURI, r.Header, body)
})

type answer struct {
	// status is the code and the reason phrase.
	status, body string
}

// send gives the answer to a request that is written out.
func (r *rig) send(request string) answer {
	connection := r.open()
	defer connection.Close()
	return r.sendOn(connection, request)
}

func (r *rig) sendOn(connection net.Conn, request string) answer {
	require.NoError(r.t, connection.SetDeadline(time.Now().Add(2*time.Minute)))
	_, err := io.WriteString(connection, request)
	require.NoError(r.t, err)
	response, err := http.ReadResponse(bufio.NewReaderSize(connection, 16), nil)
	require.NoError(r.t, err)
	if response.Status == established {
		return answer{status: established}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return answer{response.Status, string(body)}
}

const established = "200 Connection established"

func connectRequest(host string) string { return "CONNECT " + host + " HTTP/1.1\r\nHost: x\r\n\r\n" }

// connect gives the status of a request for a tunnel.
func (r *rig) connect(host string) string { return r.send(connectRequest(host)).status }

func (r *rig) get(address string) answer {
	return r.send("GET " + address + " HTTP/1.1\r\nHost: x\r\n\r\n")
}

func (r *rig) tunnel(host string) *net.TCPConn {
	connection := r.open()
	require.Equal(r.t, established, r.sendOn(connection, connectRequest(host)).status)
	return connection.(*net.TCPConn)
}

func reached(host string) core.Crossing { return core.Crossing{Kind: core.CrossedToHost, Text: host} }

func refused(host string) core.Crossing {
	return core.Crossing{Kind: core.CrossedToHost, Text: host, Refused: true}
}

func (r *rig) troubles() (ids []string) {
	for _, trouble := range r.doors.Troubles() {
		ids = append(ids, trouble.ID)
	}
	return core.Unique(ids)
}

func rules(texts ...string) (list []core.Rule) {
	for _, text := range texts {
		list = append(list, core.Rule{Text: text})
	}
	return list
}
