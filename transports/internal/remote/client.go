// Package remote holds what the transports that talk to a service over the network have in common.
package remote

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// The time that a call may take. Sending a file, or fetching one, gets longer.
const (
	CallTimeout = 30 * time.Second
	FileTimeout = 5 * time.Minute
)

// NewClient keeps its connections for as long as the service does, so that a send rarely waits for
// a handshake. Every request needs a deadline in its context.
func NewClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: time.Minute}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 8,
		// Without pings, every call would go on sharing one dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute, PingTimeout: 10 * time.Second},
	}}
}

// Scrub returns an error that holds neither the secret nor the URL of a failed request, since some
// services put tokens in their paths. The result wraps nothing, except that a context's error is returned
// as it is.
func Scrub(err error, secret string) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	for _, plain := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, plain) {
			return plain
		}
	}
	return errors.New(Mask(err.Error(), secret))
}

// Mask hides a secret in a text.
func Mask(text, secret string) string {
	if secret == "" {
		return text
	}
	return strings.ReplaceAll(text, secret, "***")
}
