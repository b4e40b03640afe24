package chat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func connectionTo(host string) core.Action {
	return core.Connection{To: host + ":443", WantedBy: "npm install *left*-pad"}.Action()
}

func TestACardNamesTheHostAndTheCommandAndAlwaysCoversTheHost(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		first := fixer.asks(connectionTo("packages.test"))
		card := n.Next("fixer wants to connect to a host", "packages.test:443", "npm install *left*-pad",
			"goes on meanwhile")
		n.tap(card, "Always for this job")
		assert.True(t, receive(t, first).Allowed)
		n.WaitEdit(card, "the rule Network(packages.test)")
		assert.True(t, receive(t, fixer.asks(core.Connection{To: "packages.test:80"}.Action())).Allowed)
	})
}

func TestAHostCanStillBeGrantedOnceItsRunHasEnded(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		fixer.asks(connectionTo("packages.test"))
		card := n.Next("packages.test:443")
		fixer.finishes("I could not install it.")
		card = n.WaitEdit(card, "no answer in time")
		assert.Equal(t, []string{"Allow and continue", "Always for this job"}, card.Labels())

		assert.Contains(t, n.tap(card, "Always for this job"), "Allowed from now on")
		card = n.WaitEdit(card, "the rule Network(packages.test)")
		assert.Equal(t, []string{"Allow and continue"}, card.Labels())
		assert.True(t, receive(t, n.schedule("fixer").asks(connectionTo("packages.test"))).Allowed)
	})
}
