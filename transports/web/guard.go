package web

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// securityPolicy allows the page its own script, style sheet and icon, and nothing else.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormBytes bounds the body of a request.
const maxFormBytes = 256 << 10

// guard refuses a request for another host, and a form from another origin. A server on another port of this host is
// another origin.
func (s *Server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": securityPolicy, "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY",
			"Referrer-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store", "X-Robots-Tag": "noindex",
		} {
			w.Header().Set(name, value)
		}
		// A proxy may have replaced the Host by its own target, so the Origin of web.url counts as this one.
		remote := s.settings().URL
		isFromRemote := remote != "" && r.Header.Get("Origin") == remote
		switch {
		case !s.isOwnHost(r):
			http.Error(w, s.API.Printer().Say(core.Say("web.wrong_host")), http.StatusForbidden)
		case !isFromRemote && origins.Check(r) != nil:
			http.Error(w, s.API.Printer().Say(core.Say("web.wrong_origin")), http.StatusForbidden)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnHost keeps out a site whose name has been made to lead to this machine. Any port will do, since a tunnel may
// have another.
func (s *Server) isOwnHost(r *http.Request) bool {
	host := hostnameOf(r.Host)
	if address, err := netip.ParseAddr(host); err == nil && address == peerOf(r).server.Addr() {
		return true
	}
	return host != "" && (config.IsLoopback(host) || host == hostnameOf(s.settings().Listen) || host == s.remoteHost())
}

// remoteHost is the host name in web.url, or empty.
func (s *Server) remoteHost() string {
	_, remote, _ := strings.Cut(s.settings().URL, "://")
	return hostnameOf(remote)
}

func hostnameOf(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// peer is what is known of one connection.
type peer struct {
	server netip.AddrPort
	// check refuses a connection that a run has made. It reads the open files of every process, so it runs once,
	// and only after a valid link or cookie has come.
	check func() error
}

type peerKey struct{}

func peerOf(r *http.Request) peer {
	known, _ := r.Context().Value(peerKey{}).(peer)
	return known
}

var errFromRun = core.Say("web.from_run")

// withPeer is for runs that no sandbox keeps from the port, as at the files level. Such a run could get a cookie, since
// a browser sends it to every port of a host.
func (s *Server) withPeer(ctx context.Context, connection net.Conn) context.Context {
	client, server := addressOf(connection.RemoteAddr()), addressOf(connection.LocalAddr())
	return context.WithValue(ctx, peerKey{}, peer{server: server, check: sync.OnceValue(func() error {
		isFromRun, err := s.IsFromRun(ctx, client, server)
		switch {
		case err != nil:
			return core.Say("web.unknown_peer").Because(err)
		case isFromRun:
			s.Troubles.Announce(errFromRun)
			return errFromRun
		}
		return nil
	})})
}
