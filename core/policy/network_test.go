package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func connections(source core.AddressSource, hosts ...string) (actions []core.Action) {
	for _, host := range hosts {
		actions = append(actions, core.Connection{To: host, Source: source}.Action())
	}
	return actions
}

func to(hosts ...string) []core.Action { return connections("", hosts...) }

func TestOnlyNetworkRulesAllowAConnectionAndProhibitionsWin(t *testing.T) {
	p := newScratch(t).policy(t, Scope{
		Rules: core.Rules{
			Allow: rules("Bash", "Edit", "WebFetch", "Network(*.example.org)", "Network(a.test)",
				"Network(b.test:8443)",
				"Network(prod.example.org)"),
			Ask:     rules("Network(up.example.org)"),
			Serious: rules("Network(prod.example.org)", "Network(a.test:22)", "Network(granted.test:22)"),
			Deny:    rules("Network(ads.example.org)"),
		},
		Grants: []core.Grant{{Scope: core.GrantScope{Rule: "Network(granted.test)"}}},
	})
	expect(t, p, core.Allow,
		to("www.example.org", "A.test.:80", "b.test:8443", "granted.test:81", "prod.example.org")...)
	expect(t, p, core.Ask, to("example.org", "www.a.test", "b.test", "up.example.org", "192.0.2.1")...)
	expect(t, p, core.Serious, to("db.prod.example.org", "a.test:22", "granted.test:22")...)
	expect(t, p, core.Deny, to("ads.example.org", "x.ADS.example.org.:80", "127.1", "")...)
}

func TestNoWildcardCoversALocalAddress(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{
		Allow: rules("*", "Network", "Network(*)", "Network(*:80)", "Network(localhost:4873)", "Network(10.1.0.0/16)"),
	}})
	own := core.Connection{To: "192.0.2.7:80", Local: true}.Action()
	expect(t, p, core.Allow, to("a.test", "192.0.2.7:80", "127.0.0.1:4873", "10.1.2.3")...)
	expect(t, p, core.Ask, append(to("localhost:80", "127.0.0.2:4873", "10.2.0.1", "[::ffff:192.168.0.1]:80"), own)...)
	expect(t, p, core.Ask, connections(core.FromAllowedName, "127.0.0.1:80", "10.2.0.1")...)
}

func TestAProhibitionOfEveryHostSparesWhatTheOwnerAllowedOtherwise(t *testing.T) {
	p := newScratch(t).policy(t, Scope{Rules: core.Rules{
		Deny: rules("Network(*)", "Network(localhost:6379)", "Network(192.0.2.9)"),
	}})
	expect(t, p, core.Allow, connections(core.FromSandboxPorts, "localhost:5432")...)
	expect(t, p, core.Allow, connections(core.FromAllowedName, "192.0.2.1")...)
	expect(t, p, core.Deny, connections(core.FromSandboxPorts, "127.0.0.1:6379")...)
	expect(t, p, core.Deny, connections(core.FromAllowedName, "192.0.2.9")...)
}

func TestAlwaysGrantsAWebHostButOnlyOnePortOfAnyOtherService(t *testing.T) {
	s := newScratch(t)
	p := s.policy(t, Scope{Rules: core.Rules{Ask: rules("Network(ask.test)")}})
	for host, want := range map[string]string{
		"A.test:80": "Network(a.test)", "2001:db8::1": "Network(2001:db8::1)", "a.test:22": "Network(a.test:22)",
		"10.0.0.5:80": "Network(10.0.0.5:80)", "[::1]:3000": "Network([::1]:3000)",
	} {
		grant := p.evaluate(to(host)[0]).Grant
		assert.Equal(t, &core.GrantScope{Rule: want}, grant)
		assert.NoError(t, CheckRule(want))
		expect(t, s.policy(t, Scope{Grants: []core.Grant{{Scope: *grant}}}), core.Allow, to(host)...)
	}
	assert.Nil(t, p.evaluate(to("ask.test")[0]).Grant)
}
