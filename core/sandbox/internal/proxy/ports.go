package proxy

import (
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// maxListeners bounds the sockets that are opened for what the config does not list one by one.
const maxListeners = 128

// listeners are the sockets in the sandbox for programs that do not use the proxy.
type listeners struct {
	mu   sync.Mutex
	open map[netip.AddrPort]bool
}

// ForwardPorts opens the ports of the sandbox's loopback that lead to the machine's: those of sandbox.ports, and those
// that rules name. Programs do not send connections to localhost through a proxy. It may be called again, for the
// grants that have come since.
func (p *Proxy) ForwardPorts() {
	if p.parts.Listen == nil {
		return
	}
	for _, port := range p.parts.Ports {
		p.forwardNamed(endpoint.Endpoint{Name: endpoint.Localhost, Port: port})
	}
	for _, hosts := range p.parts.Doors.Hosts() {
		switch {
		case !hosts.SpellsAddress() || !hosts.IsLocalhost() && !hosts.Addr.IsLoopback():
		case hosts.Port != 0:
			p.forwardNamed(hosts.Endpoint)
		default:
			for _, hosts.Port = range p.parts.Machine.ListeningPorts() {
				// A command may have a server of its own there.
				_ = p.forwardPort(hosts.Endpoint, false)
			}
		}
	}
}

func (p *Proxy) forwardNamed(target endpoint.Endpoint) {
	if err := p.forwardPort(target, true); err != nil {
		p.parts.Doors.Trouble(core.Say("network.not_forwarded").With("Host", target.String()).Because(err))
	}
}

func (p *Proxy) forwardPort(target endpoint.Endpoint, isNamed bool) error {
	if !target.IsLocalhost() {
		return p.listen(netip.AddrPortFrom(target.Addr, target.Port), isNamed)
	}
	// The sandbox lacks IPv6 if the machine does.
	_ = p.listen(netip.AddrPortFrom(netip.IPv6Loopback(), target.Port), isNamed)
	return p.listen(netip.AddrPortFrom(endpoint.Loopback4, target.Port), isNamed)
}

// listen opens a socket in the sandbox, unless it is open. One that the config does not name is subject to
// maxListeners.
func (p *Proxy) listen(at netip.AddrPort, isNamed bool) error {
	isWeb := at.Port() == endpoint.HTTP || at.Port() == endpoint.HTTPS
	if isWeb && at.Addr().Is4() {
		// One socket serves every stand-in address. That takes nothing from commands, which may not use these ports.
		at = netip.AddrPortFrom(netip.IPv4Unspecified(), at.Port())
	}
	l := &p.listeners
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[at] || p.ctx.Err() != nil || len(l.open) >= maxListeners && !isNamed && !isWeb {
		return nil
	}
	listener, err := p.parts.Listen(at)
	if err != nil {
		return err
	}
	if l.open == nil {
		l.open = map[netip.AddrPort]bool{}
	}
	l.open[at] = true
	p.accept(listener, p.serveDirect)
	return nil
}

// serveDirect serves a connection that came to a stand-in address or a forwarded port.
func (p *Proxy) serveDirect(from *client) {
	at := addressOf(from.LocalAddr())
	target := endpoint.At(at.Addr(), at.Port())
	if name := p.standIns.nameAt(at.Addr()); name != "" {
		target = endpoint.Endpoint{Name: name, Port: at.Port()}
	} else if !p.isForwarded(target) {
		from.reset()
		return
	}
	if target.Name != "" && target.Port == endpoint.HTTP {
		from.standsFor = &target
		p.serveHTTP(from)
		return
	}
	var server net.Conn
	err := p.permit(p.ctx, from, target)
	if err == nil {
		server, err = p.connect(p.ctx, target)
	}
	if err != nil {
		_ = p.fail(target, err) // The protocol is unknown, so the hint is all that can be said.
		from.reset()
		return
	}
	defer from.Close()
	defer server.Close()
	p.join(from, server)
}

func (p *Proxy) isInPorts(target endpoint.Endpoint) bool {
	return target.IsLocalhost() && slices.Contains(p.parts.Ports, target.Port)
}

func (p *Proxy) isForwarded(target endpoint.Endpoint) bool {
	return p.isInPorts(target) || slices.ContainsFunc(p.parts.Doors.Hosts(), func(hosts endpoint.Pattern) bool {
		return hosts.SpellsAddress() && hosts.Matches(target, false)
	})
}
