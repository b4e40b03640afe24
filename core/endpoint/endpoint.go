// Package endpoint reads the hosts that a run connects to, and the patterns that Network rules give for them. Each host
// has one spelling here, so that no other spelling gets past a rule or misleads the reader of a card.
package endpoint

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// The ports of the web, which go without saying.
const (
	HTTP  = 80
	HTTPS = 443
)

// Localhost is the one name that stands for an address.
const Localhost = "localhost"

// The limits of DNS, in bytes.
const (
	maxName  = 253
	maxLabel = 63
)

// Endpoint is a host and a port. Either Name or Addr is set.
type Endpoint struct {
	// Name is in lower-case ASCII, with no dot at the end.
	Name string
	// Addr has no zone, and is never an IPv4 address in IPv6 form.
	Addr netip.Addr
	Port uint16
}

// Parse reads HOST or HOST:PORT. An IPv6 address before a port is in brackets.
func Parse(text string, defaultPort uint16) (Endpoint, error) {
	host, port, err := splitPort(text)
	if err != nil {
		return Endpoint{}, err
	}
	parsed, err := parseHost(host)
	if parsed.Port = port; port == 0 {
		parsed.Port = defaultPort
	}
	return parsed, err
}

// At gives the endpoint of an address.
func At(address netip.Addr, port uint16) Endpoint {
	return Endpoint{Addr: address.Unmap().WithZone(""), Port: port}
}

// Host is the name or the address, without brackets.
func (e Endpoint) Host() string {
	if e.Name != "" {
		return e.Name
	}
	return e.Addr.String()
}

// String gives HOST:PORT.
func (e Endpoint) String() string { return net.JoinHostPort(e.Host(), strconv.Itoa(int(e.Port))) }

// Short is String without a port of the web. A local endpoint keeps its port, which is what tells services apart.
func (e Endpoint) Short() string {
	if (e.Port == HTTP || e.Port == HTTPS) && !e.IsLocal() {
		return e.Host()
	}
	return e.String()
}

// IsLocalhost reports whether the host is localhost, or an address that programs use for the same.
func (e Endpoint) IsLocalhost() bool {
	return e.Name == Localhost || e.Addr == Loopback4 || e.Addr == netip.IPv6Loopback() || e.Addr.IsUnspecified()
}

// IsLocal reports whether the host, as it is written, is on this machine or a private network.
func (e Endpoint) IsLocal() bool { return e.Name == Localhost || e.Addr.IsValid() && !isPublic(e.Addr) }

// splitPort gives the port as zero if there is none.
func splitPort(text string) (host string, port uint16, _ error) {
	if bare, isBracketed := strings.CutPrefix(text, "["); isBracketed && strings.HasSuffix(bare, "]") {
		return strings.TrimSuffix(bare, "]"), 0, nil
	}
	if !strings.HasPrefix(text, "[") && strings.Count(text, ":") != 1 {
		return text, 0, nil
	}
	host, digits, err := net.SplitHostPort(text)
	number, badNumber := strconv.ParseUint(digits, 10, 16)
	if err != nil || badNumber != nil || number == 0 {
		return "", 0, errors.New("the port must be a number from 1 to 65535")
	}
	return host, uint16(number), nil
}

// lookupForm maps a name as browsers do. It lets underscores pass, which real hosts have.
var lookupForm = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

func parseHost(host string) (Endpoint, error) {
	// Mapping may drop characters, so a name within the limit can be written longer.
	if len(host) > 4*maxName {
		return Endpoint{}, errors.New("the host is too long")
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return At(address, 0), nil
	}
	name, err := lookupForm.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	if err != nil || !utf8.ValidString(host) || !isName(name) {
		return Endpoint{}, fmt.Errorf("%+q is neither a host's name nor an address", host)
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return At(address, 0), nil
	}
	if endsInNumber(name) {
		return Endpoint{}, fmt.Errorf("write the address %s as four decimal numbers, such as 192.0.2.1", name)
	}
	return Endpoint{Name: name}, nil
}

func isName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= maxName
}

// endsInNumber finds what some resolvers take for an address: 2130706433, 127.1, 0x7f.1 or 0177.0.0.1.
func endsInNumber(name string) bool {
	last := name[strings.LastIndex(name, ".")+1:]
	if digits, isHex := strings.CutPrefix(last, "0x"); isHex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}
