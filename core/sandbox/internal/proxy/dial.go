package proxy

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core/endpoint"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long one address is tried alone before the next is tried too, as RFC 8305 advises.
	headStart = 250 * time.Millisecond
	maxTried  = 8
)

// connect opens a connection to a host that was allowed, through the owner's proxy if there is one for it.
func (p *Proxy) connect(ctx context.Context, target endpoint.Endpoint) (net.Conn, error) {
	scheme := "https"
	if target.Port == endpoint.HTTP {
		scheme = "http"
	}
	through, err := p.upstreamFor(ctx, scheme, target)
	switch {
	case err != nil:
		return nil, err
	case through != nil:
		return p.tunnelThrough(ctx, through, target)
	}
	return p.dial(ctx, target)
}

// dial is connect without the owner's proxy.
func (p *Proxy) dial(ctx context.Context, target endpoint.Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := p.addressesOf(ctx, target)
	if err != nil {
		return nil, err
	}
	connection, err := p.dialFirst(ctx, inOrderOfTrial(addresses), target.Port)
	if err == nil {
		p.record(target, hostReached)
	}
	return connection, err
}

// inOrderOfTrial puts the other family of addresses second, since a machine often cannot use one of the two.
func inOrderOfTrial(addresses []netip.Addr) []netip.Addr {
	if at := slices.IndexFunc(addresses, func(one netip.Addr) bool { return one.Is4() != addresses[0].Is4() }); at > 1 {
		addresses[1], addresses[at] = addresses[at], addresses[1]
	}
	return addresses[:min(len(addresses), maxTried)]
}

// dialFirst gives the first connection that is made, or else the first error. The caller ends ctx afterwards.
func (p *Proxy) dialFirst(ctx context.Context, addresses []netip.Addr, port uint16) (_ net.Conn, firstErr error) {
	type attempt struct {
		connection net.Conn
		err        error
	}
	attempts, returned := make(chan attempt), make(chan struct{})
	defer close(returned)
	for running := 0; running > 0 || len(addresses) > 0; {
		var next <-chan time.Time
		if len(addresses) > 0 {
			address := netip.AddrPortFrom(addresses[0], port).String()
			addresses, running, next = addresses[1:], running+1, time.After(headStart)
			go func() {
				connection, err := p.parts.Machine.DialContext(ctx, "tcp", address)
				select {
				case attempts <- attempt{connection, err}:
				case <-returned:
					if err == nil {
						connection.Close()
					}
				}
			}()
		}
		select {
		case <-next:
		case ended := <-attempts:
			if ended.err == nil {
				return ended.connection, nil
			}
			running, firstErr = running-1, cmp.Or(firstErr, ended.err)
		}
	}
	return nil, firstErr
}
