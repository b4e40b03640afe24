package proxy

import (
	"context"
	"net"
	"net/netip"

	"github.com/veglia-bot/veglia/core/sandbox/internal/sockets"
)

// Machine is the network outside the sandbox.
type Machine interface {
	LookUp(ctx context.Context, name string) ([]netip.Addr, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
	// Addresses gives each of the machine's own addresses, with the length of its network's prefix.
	Addresses() ([]netip.Prefix, error)
	// ListeningPorts gives the TCP ports that answer on the machine's loopback.
	ListeningPorts() []uint16
}

// ThisMachine implements Machine with the real network.
type ThisMachine struct{}

// LookUp implements Machine.
func (ThisMachine) LookUp(ctx context.Context, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
}

// DialContext implements Machine.
func (ThisMachine) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
}

// Addresses implements Machine.
func (ThisMachine) Addresses() (own []netip.Prefix, _ error) {
	all, err := net.InterfaceAddrs()
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix)
		}
	}
	return own, err
}

// ListeningPorts implements Machine.
func (ThisMachine) ListeningPorts() (ports []uint16) {
	for _, socket := range sockets.TCP() {
		if address := socket.Local.Addr(); socket.Listens && (address.IsLoopback() || address.IsUnspecified()) {
			ports = append(ports, socket.Local.Port())
		}
	}
	return ports
}
