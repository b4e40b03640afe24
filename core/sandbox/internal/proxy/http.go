package proxy

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/endpoint"
)

// User is the name that goes with Parts.Password.
const User = "veglia"

const (
	maxRequestHeader  = 16 << 10
	maxResponseHeader = 64 << 10
	// maxHeaderFields is needed besides, since many tiny fields take far more memory than their bytes.
	maxHeaderFields = 100
	// idleTimeout is how long a connection may hold its place with no request.
	idleTimeout = 30 * time.Second
	// drainTime is how long a client that was refused may go on sending. Closing at once would reset the connection,
	// and the client could miss the answer.
	drainTime = time.Second
)

// silent takes the messages of package http about clients that misbehave, which are no trouble of the owner's.
var silent = log.New(io.Discard, "", 0)

// clientKey finds a request's *client in its context.
type clientKey struct{}

func (p *Proxy) startHTTP() {
	p.makeTransports()
	server := &http.Server{
		Handler: http.HandlerFunc(p.handle), ErrorLog: silent,
		MaxHeaderBytes: maxRequestHeader, ReadHeaderTimeout: idleTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return p.ctx },
		ConnContext: func(ctx context.Context, from net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, from)
		},
	}
	// Serve returns when the proxy closes.
	p.working.Go(func() { _ = server.Serve(handedOver{p}) })
}

func (p *Proxy) serveHTTP(from *client) {
	select {
	case p.forHTTP <- from:
	case <-p.ctx.Done():
		from.Close()
	}
}

// handedOver is the HTTP server's listener. It gives the connections that serveHTTP was called with.
type handedOver struct{ proxy *Proxy }

func (h handedOver) Accept() (net.Conn, error) {
	select {
	case from := <-h.proxy.forHTTP:
		return from, nil
	case <-h.proxy.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (handedOver) Close() error   { return nil }
func (handedOver) Addr() net.Addr { return &net.TCPAddr{} }

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	from := r.Context().Value(clientKey{}).(*client)
	if !p.hasPassword(r) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="veglia"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if countFields(r.Header) > maxHeaderFields {
		w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	scheme, target, err := targetOf(r, from)
	if err != nil {
		why := badHost(err)
		p.hint(why)
		refuse(w, why)
		return
	}
	switch err := p.permit(r.Context(), from, target); {
	case err != nil:
		refuse(w, p.fail(target, err))
	case r.Method == http.MethodConnect:
		p.serveTunnel(w, target)
	default:
		p.forward(w, r, scheme, target)
	}
}

func (p *Proxy) hasPassword(r *http.Request) bool {
	given, wanted := r.Header.Get("Proxy-Authorization"), basicLogin(User, p.parts.Password)
	return p.parts.Password == "" || subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}

func countFields(header http.Header) (count int) {
	for _, values := range header {
		count += len(values)
	}
	return count
}

// targetOf says where a request goes. Its Host header never decides that.
func targetOf(r *http.Request, from *client) (scheme string, target endpoint.Endpoint, err error) {
	switch scheme = r.URL.Scheme; {
	case strings.EqualFold(r.Method, http.MethodTrace):
		// The owner's proxy would answer with the request as it got it, which has the login.
		err = errors.New("it passes on no TRACE")
	case from.standsFor != nil:
		return "http", *from.standsFor, nil
	case r.Method == http.MethodConnect || scheme == "https":
		target, err = endpoint.Parse(r.URL.Host, endpoint.HTTPS)
	case scheme == "http":
		target, err = endpoint.Parse(r.URL.Host, endpoint.HTTP)
	default:
		err = errors.New("it takes CONNECT, or a whole http or https URL")
	}
	return scheme, target, err
}

func (p *Proxy) serveTunnel(w http.ResponseWriter, target endpoint.Endpoint) {
	server, err := p.connect(p.ctx, target)
	if err != nil {
		refuse(w, p.fail(target, err))
		return
	}
	defer server.Close()
	from, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer from.Close()
	if _, err := io.WriteString(from, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		p.join(withBuffered(from, buffered.Reader), server)
	}
}

// refuse writes the answer itself, since package http allows no reason phrase but the usual one.
func refuse(w http.ResponseWriter, why *refusal) {
	from, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer from.Close()
	body := why.hint + "\n"
	// A client that has gone needs no answer.
	_ = from.SetDeadline(time.Now().Add(drainTime))
	_, _ = fmt.Fprintf(from, "HTTP/1.1 %d Veglia: %s\r\nContent-Type: text/plain; charset=utf-8\r\n"+
		"Content-Length: %d\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n%s", why.status, why.phrase,
		len(body), body)
	_ = closeWrite(from)
	_, _ = io.Copy(io.Discard, from)
}
