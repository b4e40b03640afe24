package proxy_test

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// ownNetwork stands in for a sandbox's network, with sockets on any free ports of this machine's loopback.
type ownNetwork struct {
	rig      *rig
	resolver *net.Resolver

	mu        sync.Mutex
	listeners map[netip.AddrPort]*labelledListener
}

// labelledListener gives each connection the address that its client says it dialled.
type labelledListener struct {
	net.Listener
	dialled chan netip.AddrPort
}

type labelledConn struct {
	*net.TCPConn
	local netip.AddrPort
}

func (c labelledConn) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(c.local) }

func (l *labelledListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return labelledConn{connection.(*net.TCPConn), <-l.dialled}, nil
}

func (r *rig) startWithOwnNetwork() *ownNetwork {
	n := &ownNetwork{rig: r, listeners: map[netip.AddrPort]*labelledListener{}}
	r.Listen = func(at netip.AddrPort) (net.Listener, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.listeners[at] = &labelledListener{r.listen(), make(chan netip.AddrPort, 1)}
		return n.listeners[at], nil
	}
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.start().proxy.ServeDNS(socket)
	n.resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}}
	return n
}

func (n *ownNetwork) lookUp(name string) netip.Addr {
	found, err := n.resolver.LookupNetIP(n.rig.t.Context(), "ip", name+".")
	require.NoError(n.rig.t, err)
	require.Len(n.rig.t, found, 1)
	return found[0].Unmap()
}

// dial gives nil if nothing listens.
func (n *ownNetwork) dial(address netip.Addr, port uint16) net.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	at := netip.AddrPortFrom(address, port)
	listener := cmp.Or(n.listeners[at], n.listeners[netip.AddrPortFrom(netip.IPv4Unspecified(), port)])
	if listener == nil {
		return nil
	}
	listener.dialled <- at
	connection, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(n.rig.t, err)
	n.rig.t.Cleanup(func() { connection.Close() })
	return connection
}

const rootRequest = "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n"

func TestAStandInAddressLeadsToItsNameOnTheWebsPortsAndThoseOfRules(t *testing.T) {
	r := newRig(t, "a.test", "a.test:5432", "b.test:6379")
	inside := r.startWithOwnNetwork()
	r.machine.name("a.test", "192.0.2.1")
	r.serve(echoRequest, "192.0.2.1:80", "192.0.2.1:443", "192.0.2.1:5432")

	address := inside.lookUp("A.test")
	assert.Equal(t, address, inside.lookUp("a.test"))
	assert.Contains(t, r.sendOn(inside.dial(address, 80), rootRequest).body, "GET a.test /")
	assert.Contains(t, r.sendOn(inside.dial(address, 443), rootRequest).body, "GET other.test /", "bytes pass unread")
	assert.Equal(t, "200 OK", r.sendOn(inside.dial(address, 5432), rootRequest).status)
	assert.Nil(t, inside.dial(address, 6379))
	assert.Equal(t, []core.Crossing{reached("a.test"), reached("a.test:5432")}, r.doors.Crossings())
	assert.Empty(t, r.Hints.Take())
}

func TestAHostHeaderDoesNotSteerTheOwnersProxy(t *testing.T) {
	r := newRig(t, "a.test")
	r.Env = []string{"HTTP_PROXY=" + office}
	inside := r.startWithOwnNetwork()
	r.serve(officeProxy, "10.0.0.1:3128")
	address := inside.lookUp("a.test")
	assert.Equal(t, "relayed http://a.test/", r.sendOn(inside.dial(address, 80), rootRequest).body)
	assert.Equal(t, "relayed http://a.test/b",
		r.sendOn(inside.dial(address, 80), "GET http://other.test/b HTTP/1.1\r\nHost: other.test\r\n\r\n").body)
}

func TestLookupsLeaveNothingAskNobodyAndStayBounded(t *testing.T) {
	r := newRig(t, "*.test:8080")
	inside := r.startWithOwnNetwork()
	forgotten := inside.lookUp("first.test")
	for i := range 1100 {
		require.NotEqual(t, forgotten, inside.lookUp(fmt.Sprint("h", i, ".test")))
	}
	_, err := inside.dial(forgotten, 443).Read(make([]byte, 1))
	assert.Error(t, err)
	assert.Equal(t, netip.MustParseAddr("127.0.0.1"), inside.lookUp("app.localhost"))

	lookedUp, dialed := r.machine.activity()
	assert.Empty(t, slices.Concat(lookedUp, dialed))
	assert.Empty(t, r.doors.Asked())
	assert.Len(t, inside.listeners, 128)
	assert.Len(t, r.Hints.Take(), 20)
}

func TestANameThatCannotExistFailsAtOnceAndAsksNobody(t *testing.T) {
	r := newRig(t)
	_, err := r.startWithOwnNetwork().resolver.LookupNetIP(t.Context(), "ip", "nowhere.invalid.")
	assert.ErrorContains(t, err, "no such host")
	assert.Equal(t, "502 Veglia: nowhere.invalid does not exist", r.connect("nowhere.invalid:443"))
	assert.Empty(t, r.doors.Asked())
	assert.Empty(t, r.doors.Crossings())
}
