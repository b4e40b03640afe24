package proxy

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/veglia-bot/veglia/core/endpoint"
)

const (
	// maxStandIns is how many of the latest names keep their address.
	maxStandIns = 1024
	maxQuery    = 512
	// firstStandIn is 127.77.0.1, on the sandbox's own loopback. The rest of loopback above it follows.
	firstStandIn = 127<<24 | 77<<16 | 1
	standInCount = 128<<24 - 1 - firstStandIn
)

// standIns are the addresses that the sandbox's DNS server has given out. A connection to one is a connection to its
// name.
type standIns struct {
	mu     sync.Mutex
	given  int
	byName map[string]netip.Addr
	names  map[netip.Addr]string
}

func (s *standIns) addressOf(name string) netip.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if address, known := s.byName[name]; known {
		return address
	}
	if s.byName == nil {
		s.byName, s.names = map[string]netip.Addr{}, map[netip.Addr]string{}
	}
	if s.given >= maxStandIns {
		oldest := standInNumbered(s.given - maxStandIns)
		delete(s.byName, s.names[oldest])
		delete(s.names, oldest)
	}
	address := standInNumbered(s.given)
	s.byName[name], s.names[address] = address, name
	s.given++
	return address
}

func standInNumbered(number int) netip.Addr {
	var bytes [4]byte
	binary.BigEndian.PutUint32(bytes[:], uint32(firstStandIn+number%standInCount))
	return netip.AddrFrom4(bytes)
}

// nameAt gives "" for an address that stands for no name.
func (s *standIns) nameAt(address netip.Addr) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[address]
}

// ServeDNS gives every name a stand-in address, and closes the socket with the proxy. No query is passed on, and a
// query alone asks nobody.
func (p *Proxy) ServeDNS(socket net.PacketConn) {
	context.AfterFunc(p.ctx, func() { socket.Close() })
	p.working.Go(func() {
		query := make([]byte, maxQuery)
		for {
			length, from, err := socket.ReadFrom(query)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if answer, err := p.answerDNS(query[:length]); err == nil {
				_, _ = socket.WriteTo(answer, from) // A client that gets no answer asks again.
			}
		}
	})
}

func (p *Proxy) answerDNS(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil, errors.New("not a query")
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	answer := dnsmessage.Message{Questions: []dnsmessage.Question{question}, Header: dnsmessage.Header{
		ID: header.ID, Response: true, Authoritative: true,
		RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
	}}
	host, err := endpoint.Parse(question.Name.String(), 0)
	switch {
	case err != nil || host.Name == "" || strings.HasSuffix(host.Name, ".arpa") || cannotExist(host):
		answer.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		answer.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: p.standInFor(host.Name).As4()},
		}}
	}
	return answer.Pack()
}

// standInFor gives a name's address, once the ports that can be reached there are open.
func (p *Proxy) standInFor(name string) netip.Addr {
	if machine, _ := os.Hostname(); strings.HasSuffix("."+name, ".localhost") || strings.EqualFold(name, machine) {
		return endpoint.Loopback4
	}
	address, ports := p.standIns.addressOf(name), []uint16{endpoint.HTTP, endpoint.HTTPS}
	for _, hosts := range p.parts.Doors.Hosts() {
		if hosts.Port != 0 && hosts.Matches(endpoint.Endpoint{Name: name, Port: hosts.Port}, false) {
			ports = append(ports, hosts.Port)
		}
	}
	for _, port := range ports {
		// If the port stays closed, the agent gets the hint below.
		_ = p.listen(netip.AddrPortFrom(address, port), false)
	}
	p.parts.Hints.Set(lookupHint(name), name+" was looked up, and no connection to it came to the sandbox's proxy. "+
		"The address "+address.String()+" only stands in for it. A program that ignores HTTPS_PROXY can reach TCP "+
		"ports 80 and 443, and a port that the owner names in a rule such as Network("+name+":PORT).")
	return address
}

// lookupHint is the topic of the hint that a name leaves until a connection to it comes.
func lookupHint(name string) string { return "lookup " + name }
