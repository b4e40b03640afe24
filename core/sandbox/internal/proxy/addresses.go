package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// describe gives a connection as the policy must see it. It refuses one to Veglia itself, whatever the rules say.
func (p *Proxy) describe(target endpoint.Endpoint) (core.Connection, error) {
	wanted := core.Connection{To: target.String()}
	isOwn := target.IsLocalhost() || target.Addr.IsLoopback()
	if target.Addr.IsValid() && !isOwn {
		own, err := p.parts.Machine.Addresses()
		if err != nil {
			return wanted, fmt.Errorf("this machine's addresses cannot be listed: %w", err)
		}
		for _, prefix := range own {
			isOwn = isOwn || prefix.Addr() == target.Addr || prefix.Addr() == endpoint.Carried(target.Addr)
			// With IPv6, the other machines of a home or an office have public addresses too.
			wanted.Local = wanted.Local || isOwn || prefix.Addr().Is6() && prefix.Contains(target.Addr)
		}
	}
	if isOwn && slices.Contains(p.parts.OwnPorts(), target.Port) {
		trouble := core.Say("network.own_port").With("Host", target.String())
		p.parts.Doors.Trouble(trouble)
		return wanted, forbidden(target.String(), trouble)
	}
	return wanted, nil
}

// cannotExist reports whether a name is one that DNS reserves for failing, as tests of error handling use.
func cannotExist(target endpoint.Endpoint) bool {
	return strings.HasSuffix("."+target.Name, ".invalid")
}

// addressesOf gives the addresses that may be dialled for a host that was allowed. There is at least one.
func (p *Proxy) addressesOf(ctx context.Context, target endpoint.Endpoint) (passed []netip.Addr, _ error) {
	switch {
	case target.Addr == netip.IPv6Loopback():
		return []netip.Addr{netip.IPv6Loopback(), endpoint.Loopback4}, nil
	case target.IsLocalhost():
		return []netip.Addr{endpoint.Loopback4, netip.IPv6Loopback()}, nil
	case target.Addr.IsValid():
		return []netip.Addr{target.Addr}, nil
	}
	found, err := p.parts.Machine.LookUp(ctx, target.Name)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, errors.New("the name has no address"))
	}
	passed, failed := p.check(target, found)
	if len(passed) == 0 {
		return nil, p.refuseAddress(target, failed[0])
	}
	return passed, nil
}

// failedAddress is one that an allowed name must not lead to. Either err is set, or the policy did not allow it.
type failedAddress struct {
	endpoint.Endpoint
	err        error
	evaluation core.Evaluation
}

// check sorts the addresses of a name that was allowed.
func (p *Proxy) check(target endpoint.Endpoint, found []netip.Addr) (passed []netip.Addr, failed []failedAddress) {
	for _, address := range found {
		one := failedAddress{Endpoint: endpoint.At(address, target.Port)}
		var wanted core.Connection
		if wanted, one.err = p.describe(one.Endpoint); one.err == nil {
			wanted.Source = core.FromAllowedName
			one.evaluation = p.parts.Doors.Evaluate(wanted.Action())
		}
		if one.evaluation.Verdict == core.Allow {
			passed = append(passed, one.Addr)
		} else {
			failed = append(failed, one)
		}
	}
	return passed, failed
}

// refuseAddress also tells the owner, if all that is missing is a rule for the address.
func (p *Proxy) refuseAddress(target endpoint.Endpoint, failed failedAddress) error {
	if failed.err != nil {
		return failed.err
	}
	reason := failed.evaluation.Reason
	if grant := failed.evaluation.Grant; grant != nil {
		reason = core.Say("network.leads_to_local").
			With("Host", target.Short()).With("Address", failed.Host()).With("Rule", grant.Rule)
		p.parts.Doors.Trouble(reason)
	}
	return forbidden(target.Short(), reason)
}
