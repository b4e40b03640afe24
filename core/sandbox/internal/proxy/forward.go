package proxy

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/veglia-bot/veglia/core/endpoint"
)

// maxIdle bounds the connections to servers that are kept for further requests.
const maxIdle = 16

// makeTransports prepares the two ways in which a plain request is passed on. A relayed one goes to the owner's proxy
// as it is, since many proxies allow no tunnel to port 80. A direct one goes over a connection to its host.
func (p *Proxy) makeTransports() {
	base := &http.Transport{
		MaxIdleConns: maxIdle, MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleTimeout,
		MaxResponseHeaderBytes: maxResponseHeader, DisableCompression: true,
	}
	p.direct, p.relayed = base.Clone(), base.Clone()
	p.direct.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		target, err := endpoint.Parse(address, 0)
		if err != nil {
			return nil, err
		}
		return p.dial(ctx, target)
	}
	p.direct.DialTLSContext = p.dialTLS
	p.relayed.Proxy = func(r *http.Request) (*url.URL, error) { return p.upstream.choose(r.URL) }
	p.relayed.DialContext = p.parts.Machine.DialContext
	p.relayed.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return p.dialUpstream(ctx, address, true)
	}
}

func (p *Proxy) dialTLS(ctx context.Context, _, address string) (net.Conn, error) {
	target, err := endpoint.Parse(address, 0)
	if err != nil {
		return nil, err
	}
	connection, err := p.connect(ctx, target)
	if err != nil {
		return nil, err
	}
	return p.secure(ctx, connection, address)
}

// forward passes on a plain request that was allowed.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, scheme string, target endpoint.Endpoint) {
	forwarder := httputil.ReverseProxy{
		Transport: p.direct, BufferPool: buffers{}, ErrorLog: silent, FlushInterval: -1,
		Rewrite: func(both *httputil.ProxyRequest) {
			to := both.Out.URL
			to.Scheme, to.Host, to.User, to.RawQuery = scheme, target.String(), nil, r.URL.RawQuery
			// An upstream proxy goes where this field says, so it must name the host that was allowed.
			both.Out.Host = strings.TrimSuffix(to.Host, ":"+defaultPorts[scheme])
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() != nil {
				// The client hung up, or only finished sending. It must not take an empty answer for the server's.
				panic(http.ErrAbortHandler)
			}
			refuse(w, p.fail(target, err))
		},
	}
	if scheme == "http" {
		through, err := p.upstreamFor(r.Context(), scheme, target)
		if err != nil {
			refuse(w, p.fail(target, err))
			return
		}
		if through != nil {
			p.record(target, hostReached)
			forwarder.Transport = p.relayed
			forwarder.ModifyResponse = func(response *http.Response) error { return p.withholdLogin(through, response) }
		}
	}
	// Without this, the server would guess a type for an answer that has none.
	w.Header()["Content-Type"] = nil
	forwarder.ServeHTTP(w, r)
}

// withholdLogin leaves little more than the status of an error that came through a proxy which was given a login. The
// page may be that proxy's own, and quote the request in any encoding.
func (p *Proxy) withholdLogin(through *url.URL, response *http.Response) error {
	switch {
	case response.StatusCode == http.StatusProxyAuthRequired:
		return fmt.Errorf("the owner's proxy: %w", p.upstreamRefused(through, response.StatusCode))
	case response.StatusCode < http.StatusBadRequest, through.User == nil, strings.HasPrefix(through.Scheme, "socks"):
		return nil
	}
	const page = "Veglia withheld this error page, because it could show the login of the owner's proxy.\n"
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	for _, name := range []string{"Www-Authenticate", "Retry-After", "Content-Range"} {
		if values := response.Header[name]; values != nil {
			header[name] = values
		}
	}
	// The client loses nothing if the page cannot be closed.
	_ = response.Body.Close()
	*response = http.Response{
		StatusCode: response.StatusCode, Header: header, Request: response.Request,
		Body: io.NopCloser(strings.NewReader(page)), ContentLength: int64(len(page)),
	}
	return nil
}
