package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	netproxy "golang.org/x/net/proxy"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/environ"
)

// A machine behind a proxy often has no DNS for outside names. So a lookup there is short, and its result is kept.
const (
	briefLookup    = 2 * time.Second
	lookupLifetime = time.Minute
	maxKeptLookups = 256
)

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// upstream is the owner's own proxy.
type upstream struct {
	choose func(*url.URL) (*url.URL, error)
	// faulty names, for each scheme, a variable that holds no address. Going around the proxy would be the wrong
	// answer.
	faulty map[string]string
	tls    func() *tls.Config

	mu      sync.Mutex
	lookups map[string]lookup
}

type lookup struct {
	addresses []netip.Addr
	until     time.Time
}

// HasUpstream reports whether an environment names a proxy.
func HasUpstream(env environ.List) bool {
	_, value := firstSet(env, "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
	return value != ""
}

// firstSet finds the first of some variables that has a value, in capitals or in small letters.
func firstSet(env environ.List, names ...string) (name, value string) {
	for _, name := range names {
		if value := cmp.Or(env.Get(name), env.Get(strings.ToLower(name))); value != "" {
			return name, value
		}
	}
	return "", ""
}

func (u *upstream) configure(env environ.List) {
	u.faulty, u.lookups = map[string]string{}, map[string]lookup{}
	addressFor := func(scheme string) string {
		name, address := firstSet(env, strings.ToUpper(scheme)+"_PROXY", "ALL_PROXY")
		if address != "" && !strings.Contains(address, "://") {
			address = "http://" + address
		}
		if parsed, err := url.Parse(address); address != "" &&
			(err != nil || parsed.Hostname() == "" || defaultPorts[parsed.Scheme] == "") {
			// Any valid address will do, for NO_PROXY to be applied.
			u.faulty[scheme], address = name, "http://proxy.invalid"
		}
		return address
	}
	_, exempt := firstSet(env, "NO_PROXY")
	u.choose = (&httpproxy.Config{HTTPProxy: addressFor("http"), HTTPSProxy: addressFor("https"), NoProxy: exempt}).
		ProxyFunc()
	u.tls = sync.OnceValue(func() *tls.Config { return &tls.Config{RootCAs: TrustedRoots(env)} })
}

// upstreamFor gives the owner's proxy for a host that was allowed, or nil. That proxy resolves names by itself, and may
// pick any address. So the name is refused if this machine finds one that it must not lead to.
func (p *Proxy) upstreamFor(ctx context.Context, scheme string, target endpoint.Endpoint) (*url.URL, error) {
	through, err := p.upstream.choose(&url.URL{Scheme: scheme, Host: target.String()})
	if through == nil || err != nil || target.IsLocalhost() {
		return nil, err
	}
	if name := p.upstream.faulty[scheme]; name != "" {
		trouble := core.Say("network.bad_upstream").With("Name", name)
		p.parts.Doors.Trouble(trouble)
		return nil, forbidden(target.Short(), trouble)
	}
	if target.Name != "" {
		if _, failed := p.check(target, p.lookUpBriefly(ctx, target.Name)); len(failed) > 0 {
			return nil, p.refuseAddress(target, failed[0])
		}
	}
	return through, nil
}

// lookUpBriefly gives no address for a name that this machine cannot resolve.
func (p *Proxy) lookUpBriefly(ctx context.Context, name string) []netip.Addr {
	u := &p.upstream
	u.mu.Lock()
	kept := u.lookups[name]
	u.mu.Unlock()
	if time.Now().Before(kept.until) {
		return kept.addresses
	}
	// A client that hangs up must not leave a result that says that the name has no address.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefLookup)
	defer cancel()
	addresses, _ := p.parts.Machine.LookUp(ctx, name)
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.lookups) >= maxKeptLookups {
		clear(u.lookups)
	}
	u.lookups[name] = lookup{addresses, time.Now().Add(lookupLifetime)}
	return addresses
}

// tunnelThrough has the owner's proxy connect to a host. No error holds the proxy's login.
func (p *Proxy) tunnelThrough(ctx context.Context, through *url.URL, target endpoint.Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	connection, err := p.dialUpstream(ctx, addressOfProxy(through), through.Scheme == "https")
	if err != nil {
		return nil, fmt.Errorf("the owner's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	open := p.openHTTPTunnel
	if strings.HasPrefix(through.Scheme, "socks") {
		open = openSOCKSTunnel
	}
	tunnel, err := open(connection, through, target)
	if err != nil {
		connection.Close()
		return nil, fmt.Errorf("the owner's proxy: %w", err)
	}
	p.record(target, hostReached)
	return tunnel, nil
}

func (p *Proxy) openHTTPTunnel(connection net.Conn, through *url.URL, target endpoint.Endpoint) (net.Conn, error) {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(),
		Header: http.Header{},
	}
	if login := through.User; login != nil {
		password, _ := login.Password()
		request.Header.Set("Proxy-Authorization", basicLogin(login.Username(), password))
	}
	if err := request.Write(connection); err != nil {
		return nil, err
	}
	answer := bufio.NewReader(io.LimitReader(connection, maxResponseHeader))
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, p.upstreamRefused(through, response.StatusCode)
	}
	return withBuffered(connection, answer), nil
}

func (p *Proxy) dialUpstream(ctx context.Context, address string, withTLS bool) (net.Conn, error) {
	connection, err := p.parts.Machine.DialContext(ctx, "tcp", address)
	if err != nil || !withTLS {
		return connection, err
	}
	return p.secure(ctx, connection, address)
}

// upstreamRefused gives only the status, since the rest of the answer may quote the login.
func (p *Proxy) upstreamRefused(through *url.URL, status int) error {
	if status == http.StatusProxyAuthRequired {
		p.parts.Doors.Trouble(core.Say("network.upstream_login").With("Proxy", through.Host))
	}
	return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
}

func basicLogin(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func openSOCKSTunnel(connection net.Conn, through *url.URL, target endpoint.Endpoint) (net.Conn, error) {
	socks, err := netproxy.FromURL(through, dialled{connection})
	if err != nil {
		return nil, err
	}
	return socks.Dial("tcp", target.String())
}

// dialled hands a connection that is open to the SOCKS client, which then only makes the handshake.
type dialled struct{ connection net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.connection, nil }

func addressOfProxy(proxy *url.URL) string {
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), defaultPorts[proxy.Scheme]))
}
