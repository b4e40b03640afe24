package sandbox

import (
	"crypto/rand"
	"net"
	"net/netip"
	"net/url"
	"os"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/proxy"
)

const (
	// proxyPort is below 1024, so that it is no port that a command could want for a server of its own. It is the same
	// in every run, so that a test which reads the proxy's variables can still be cached.
	proxyPort = 888
	dnsPort   = 53
	// notProxied are the names by which a command reaches its own servers.
	notProxied = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"

	resolverFile     = "/etc/resolv.conf"
	resolverSettings = "nameserver 127.0.0.1\n"
)

// showCertificates shows the authorities that the owner's variables name, since commands check servers themselves.
func showCertificates(l *layout, owner owner) {
	for _, path := range proxy.CertificatePaths(owner.env) {
		l.show(box.ReadOnly, path)
	}
}

// layOutNetwork leads the commands' lookups to the sandbox's own DNS server. Where the machine has no settings for
// lookups, programs try that address by themselves.
func (s *sandbox) layOutNetwork() error {
	// A profile's env may name the owner's proxy, with its login.
	s.commandEnv = s.commandEnv.Without("HTTP_PROXY HTTPS_PROXY ALL_PROXY FTP_PROXY NO_PROXY")
	if !s.method.HasMounts() {
		return nil
	}
	resolved, _ := resolve(resolverFile)
	s.commandLayout.replace(resolved, s.own("resolv.conf"))
	return os.WriteFile(s.own("resolv.conf"), []byte(resolverSettings), 0o644)
}

// startProxy opens the commands' way to the network, and names it in their environment.
func (s *sandbox) startProxy() error {
	parts := proxy.Parts{
		Doors: s.spec.Doors, Machine: proxy.ThisMachine{},
		Env:   environ.List(s.machine.environ).With(s.spec.Profile.Env...),
		Ports: s.spec.Settings.Ports, OwnPorts: func() []uint16 { return s.machine.live.OwnPorts() },
		Hold: core.ConnectionHold, CommandAt: s.commandAt, Hints: &s.hints,
	}
	if s.method == box.Landlock {
		// The network is open there, so a request would hold back only the programs that behave. The proxy is needed
		// only to keep the login of the owner's own proxy outside.
		if parts.Doors = (openNetwork{parts.Doors}); !proxy.HasUpstream(parts.Env) {
			return nil
		}
	}
	address := url.URL{Scheme: "http"}
	if s.method.HasMounts() {
		parts.Listen = s.listenInBox
	} else {
		// The loopback is the machine's, which other users and runs share.
		parts.Password = rand.Text()
		address.User = url.UserPassword(proxy.User, parts.Password)
	}
	s.proxy = proxy.New(parts)
	s.onClose(func() error {
		s.proxy.Close()
		return nil
	})
	s.proxy.ForwardPorts()
	listener, err := s.listenForProxy()
	if err != nil {
		return err
	}
	s.proxy.Serve(listener)
	address.Host = listener.Addr().String()
	s.commandEnv = s.commandEnv.With(
		"HTTP_PROXY="+address.String(), "HTTPS_PROXY="+address.String(), "NO_PROXY="+notProxied,
		"http_proxy="+address.String(), "https_proxy="+address.String(), "no_proxy="+notProxied)
	return s.serveDNS()
}

// listenForProxy takes any port if the usual one is forwarded, or is the machine's.
func (s *sandbox) listenForProxy() (net.Listener, error) {
	if s.method.HasMounts() {
		if listener, err := s.listenInBox(netip.AddrPortFrom(endpoint.Loopback4, proxyPort)); err == nil {
			return listener, nil
		}
	}
	return s.listenInBox(netip.AddrPortFrom(endpoint.Loopback4, 0))
}

func (s *sandbox) listenInBox(at netip.AddrPort) (net.Listener, error) {
	socket, err := s.commands.Listen(at)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

func (s *sandbox) serveDNS() error {
	if !s.method.HasMounts() {
		return nil
	}
	socket, err := s.commands.ListenPacket(netip.AddrPortFrom(endpoint.Loopback4, dnsPort))
	if err != nil {
		return err
	}
	defer socket.Close()
	queries, err := net.FilePacketConn(socket)
	if err == nil {
		s.proxy.ServeDNS(queries)
	}
	return err
}

// openNetwork allows every connection that no rule denies, and records none, since it cannot see them all.
type openNetwork struct{ core.Doors }

func (d openNetwork) Evaluate(action core.Action) core.Evaluation {
	evaluation := d.Doors.Evaluate(action)
	if evaluation.Verdict != core.Deny {
		return core.Evaluation{Verdict: core.Allow}
	}
	return evaluation
}

func (openNetwork) Record(core.Crossing) {}
