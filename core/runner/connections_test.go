package runner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func connection(host string) core.Action { return core.Connection{To: host + ":443"}.Action() }

func TestAnOpenRequestForAHostStopsTheClockOnlyWhileTheConnectionIsHeld(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		began := time.Now()
		_, permission := h.ask(connection("a.test"))
		next := h.next()
		assert.Nil(t, next.Request)
		assert.Zero(t, next.Withdrawn, "the engine expires it, for the report")
		assert.Equal(t, "runner.idle", next.End.Reason.ID)
		assert.WithinDuration(t, began.Add(time.Hour+core.ConnectionHold), time.Now(), 2*time.Second)
		assert.False(t, (<-permission).Allowed)
	})
}

func TestRefusedHostsDoNotEndARun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		for i := range 25 {
			permission := h.askAndAnswer(connection(fmt.Sprint("h", i, ".test")),
				core.RequestResult{Outcome: core.Denied})
			assert.Contains(t, permission.Message, "said no")
		}
		assert.Equal(t, core.RunDone, h.finish().Status)
	})
}

func TestAGrantFromElsewhereSettlesTheRequestForAHost(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		call, permission := h.ask(core.Connection{To: "a.test:443", WantedBy: "curl -H " + secret + " a.test"}.Action())
		assert.NotContains(t, call.Action.Connection.WantedBy, secret)
		grant := func(scope core.GrantScope) {
			h.runner.HandleOrder(core.Order{Run: theRun, Grants: &[]core.Grant{{Scope: scope}}})
		}
		grant(core.GrantScope{Rule: "Network(b.test)"})
		h.requireNoUpdates()
		grant(*call.Grant)
		assert.True(t, (<-permission).Allowed)
		assert.Equal(t, call.Call, h.next().Withdrawn)
	})
}

func TestAHostThatWasAllowedLateNeedsNoRequestInTheResumedRun(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		allowed := core.Connection{To: "a.test:443", WantedBy: "an earlier command"}.Action()
		allowed.Dir = h.dir
		h.begin(func(assignment *core.Assignment) { assignment.AllowedOnce = []core.Action{allowed} })
		assert.True(t, h.permit(connection("a.test")).Allowed)
		h.requireNoUpdates()
	})
}
