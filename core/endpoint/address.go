package endpoint

import (
	"net/netip"
	"slices"
)

// Loopback4 is 127.0.0.1.
var Loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

var (
	// globalIPv6 holds every public IPv6 address but the translated ones.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// An address in these two carries an IPv4 address, to which a gateway passes the connection.
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")

	// notPublic are the ranges that netip takes for global, and that lead to a network of the owner's or a provider's.
	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // Carrier-grade NAT, and VPNs such as Tailscale.
		netip.MustParsePrefix("168.63.129.16/32"), // The host of a virtual machine in Azure.
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"), // Reserved for benchmarks, and used by VPNs and virtual machines.
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo tunnels.
	}
)

func isPublic(address netip.Addr) bool {
	address = Carried(address)
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(notPublic, holds) &&
		(address.Is4() || globalIPv6.Contains(address))
}

// Carried gives the IPv4 address that an IPv6 address stands for, or else the address itself.
func Carried(address netip.Addr) netip.Addr {
	bytes := address.As16()
	switch {
	case nat64.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return address.Unmap()
}
