package proxy_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestNoAllowedNameLeadsToALocalAddress(t *testing.T) {
	for address := range strings.FieldsSeq(`127.0.0.1 127.0.0.2 0.0.0.0 ::1 10.0.0.5 192.168.1.1 169.254.1.2 100.64.0.1
		fd00::1 fe80::1%eth0 ::ffff:10.0.0.5 64:ff9b::a00:5 203.0.113.7 64:ff9b::cb00:7107 2001:db8:1::99`) {
		r := newRig(t, "*", "a.test")
		r.Ports = []uint16{443}
		r.machine.own = []netip.Prefix{netip.MustParsePrefix("203.0.113.7/24"),
			netip.MustParsePrefix("2001:db8:1::7/64")}
		r.start().machine.name("a.test", address)

		assert.Equal(t, "403 Veglia: a rule forbids a.test", r.connect("a.test:443"), address)
		assert.Regexp(t, "^403 ", r.get("http://a.test/").status, address)
		assert.Regexp(t, "^403 ", r.get("https://a.test/").status, address)
		_, dialed := r.machine.activity()
		assert.Empty(t, dialed, address)
		assert.Empty(t, r.doors.Asked(), address)
		assert.Equal(t, []core.Crossing{refused("a.test")}, r.doors.Crossings(), address)
		assert.Equal(t, []string{"network.leads_to_local"}, r.troubles(), address)
	}
}

func TestTheRuleThatTheOwnerIsToldOfOpensTheAddress(t *testing.T) {
	r := newRig(t, "a.test").start()
	r.machine.name("a.test", "10.0.0.5")
	r.serve(echoRequest, "10.0.0.5:443", "10.0.0.5:22")
	assert.Contains(t, r.send(connectRequest("a.test:443")).body, "allow Network(10.0.0.5:443) too")
	r.doors.AllowHosts("10.0.0.5:443")
	assert.Equal(t, established, r.connect("a.test:443"))
	assert.Regexp(t, "^403 ", r.connect("a.test:22"))
}

func TestOnlyAnAddressThatPassedIsDialledAndEachConnectionIsCheckedAnew(t *testing.T) {
	r := newRig(t)
	r.doors.Network = core.Rules{Allow: rules("Network(a.test)"), Deny: rules("Network(192.0.2.9)")}
	r.start().machine.name("a.test", "127.0.0.1", "192.0.2.9", "192.0.2.1")
	r.serve(echoRequest, "127.0.0.1:443", "192.0.2.9:443", "192.0.2.1:443")
	assert.Equal(t, established, r.connect("a.test:443"))
	r.machine.name("a.test", "127.0.0.1")
	assert.Regexp(t, "^403 ", r.connect("a.test:443"))
	lookedUp, dialed := r.machine.activity()
	assert.Equal(t, []string{"a.test", "a.test"}, lookedUp)
	assert.Equal(t, []string{"192.0.2.1:443"}, dialed)
}

func TestANameThatIsNotAllowedIsNeverLookedUp(t *testing.T) {
	r := newRig(t)
	r.doors.Network.Deny = rules("Network(denied.test)")
	r.Env = []string{"HTTP_PROXY=192.0.2.80:3128"}
	r.start()
	for _, host := range []string{"denied.test", "asked.test"} {
		assert.Regexp(t, "^403 ", r.connect(host+":443"))
		assert.Regexp(t, "^403 ", r.get("http://"+host).status)
	}
	lookedUp, dialed := r.machine.activity()
	assert.Empty(t, slices.Concat(lookedUp, dialed))
	assert.Equal(t, []core.Crossing{refused("denied.test"), refused("asked.test")}, r.doors.Crossings())
	assert.Len(t, r.doors.Asked(), 1)
}

func TestNothingLeadsToVegliasOwnPort(t *testing.T) {
	r := newRig(t, "*", "localhost", "0.0.0.0/0")
	r.Ports, r.machine.own = []uint16{7787}, []netip.Prefix{netip.MustParsePrefix("10.0.0.7/24")}
	r.start().machine.name("a.test", "127.0.0.1", "10.0.0.7")
	for _, host := range []string{"localhost", "127.0.0.1", "127.0.0.2", "[::1]", "0.0.0.0", "10.0.0.7", "a.test"} {
		assert.Regexp(t, "^403 ", r.connect(host+":7787"), host)
	}
	_, dialed := r.machine.activity()
	assert.Empty(t, dialed)
	assert.Empty(t, r.doors.Asked())
	assert.Equal(t, []string{"network.own_port"}, r.troubles())

	r.serve(echoRequest, "10.0.0.8:7787")
	assert.Equal(t, established, r.connect("10.0.0.8:7787"), "that port of another machine is not Veglia's")
}
