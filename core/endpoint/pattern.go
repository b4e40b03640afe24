package endpoint

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Pattern is what a Network rule has in its parentheses. The zero value matches every endpoint.
type Pattern struct {
	// Endpoint has no host in a pattern for any host or for a range, and no port in one for every port.
	Endpoint
	// Subdomains says that the pattern is for the names below Name, and not for Name itself.
	Subdomains bool
	Range      netip.Prefix
}

// ParsePattern reads *, *.DOMAIN, a name or an address, each with an optional port, or a range such as 10.1.0.0/16. Its
// errors name the fix.
func ParsePattern(text string) (pattern Pattern, _ error) {
	if within, err := netip.ParsePrefix(text); err == nil && !within.Addr().Is4In6() {
		return Pattern{Range: within.Masked()}, nil
	}
	if host, found := hostIn(text); found {
		return pattern, fmt.Errorf("name the host alone, as in Network(%s)", host)
	}
	host, port, err := splitPort(text)
	if err == nil && host != "*" {
		host, pattern.Subdomains = strings.CutPrefix(host, "*.")
		pattern.Endpoint, err = parseHost(host)
	}
	if err != nil && strings.Contains(host, "*") && host != "*" || pattern.Subdomains && pattern.Addr.IsValid() {
		err = errors.New("a star stands alone or before a domain, as in Network(*.example.org); " +
			"for addresses write a range, as in Network(10.1.0.0/16)")
	}
	pattern.Port = port
	return pattern, err
}

// hostIn finds the host in what people write in place of one: a URL, or the domain of a WebFetch rule.
func hostIn(text string) (host string, found bool) {
	if domain, found := strings.CutPrefix(text, "domain:"); found {
		return strings.TrimSpace(domain), true
	}
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		return parsed.Host, true
	}
	host, _, found = strings.Cut(text, "/")
	return host, found
}

// NamesHosts reports whether the pattern is for particular hosts, and not for any.
func (p Pattern) NamesHosts() bool { return p.Name != "" || p.SpellsAddress() }

// SpellsAddress reports whether the pattern says itself which addresses it leads to.
func (p Pattern) SpellsAddress() bool {
	return p.Addr.IsValid() || p.Range.IsValid() || p.Name == Localhost && !p.Subdomains
}

// Matches reports whether the pattern is for an endpoint. With widely, as for a prohibition, a name also stands for its
// subdomains, localhost for all of loopback, and an IPv4 address for the IPv6 addresses that carry it.
func (p Pattern) Matches(target Endpoint, widely bool) bool {
	switch {
	case p.Port != 0 && p.Port != target.Port:
		return false
	case !p.NamesHosts():
		return true
	case !p.SpellsAddress():
		return target.Name == p.Name && !p.Subdomains ||
			(p.Subdomains || widely) && strings.HasSuffix(target.Name, "."+p.Name)
	case target.IsLocalhost():
		return p.IsLocalhost() || p.Range.Contains(Loopback4) || p.Range.Contains(netip.IPv6Loopback())
	case target.Name != "":
		return false
	}
	holds := func(address netip.Addr) bool { return p.Addr == address || p.Range.Contains(address) }
	return holds(target.Addr) || widely && (holds(Carried(target.Addr)) || p.IsLocalhost() && target.Addr.IsLoopback())
}
