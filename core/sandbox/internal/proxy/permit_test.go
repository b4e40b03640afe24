package proxy_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// withOwner runs a test in fake time. Each request waits for a value of answers. No host can be reached, so the status
// of a connection that was allowed is 502.
func withOwner(t *testing.T, test func(t *testing.T, r *rig, answers chan<- core.Permission)) {
	synctest.Test(t, func(t *testing.T) {
		r, answers := newRig(t), make(chan core.Permission)
		r.doors.Decide = func(ctx context.Context, _ core.Action) (answer core.Permission) {
			select {
			case answer = <-answers:
			case <-ctx.Done():
			}
			return answer
		}
		test(t, r.startInFakeTime(), answers)
	})
}

var allow = core.Permission{Allowed: true}

func TestManyConnectionsToAHostShareOneRequestAndGoOnWithItsAnswer(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		var clients sync.WaitGroup
		for _, host := range []string{"a.test:443", "A.TEST:443", "a.test.:443", "a.test:80"} {
			clients.Go(func() { assert.Regexp(t, "^502 ", r.connect(host)) })
		}
		time.Sleep(44 * time.Second)
		lookedUp, _ := r.machine.activity()
		assert.Empty(t, lookedUp)
		answers <- allow
		clients.Wait()
		assert.Regexp(t, "^502 ", r.connect("a.test:443"))
		require.Len(t, r.doors.Asked(), 1)
		assert.Equal(t, "make", r.doors.Asked()[0].Connection.WantedBy)
		assert.Equal(t, []core.Crossing{{Kind: core.CrossedToDownHost, Text: "a.test"}}, r.doors.Crossings())
		assert.NotContains(t, strings.Join(r.Hints.Take(), ""), "approval", "the agent need not know of the wait")
	})
}

func TestAnUnansweredConnectionIsRefusedAfterTheHoldAndTheAnswerStillCounts(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		began := time.Now()
		for range 3 {
			assert.Equal(t, "403 Veglia: the owner was asked about a.test, try again later", r.connect("a.test:443"))
			assert.Equal(t, 45*time.Second, time.Since(began), "a retry fails at once")
		}
		hints := r.Hints.Take()
		require.Len(t, hints, 1)
		assert.Contains(t, hints[0], "has not answered yet")
		assert.Equal(t, []core.Crossing{refused("a.test")}, r.doors.Crossings())

		time.Sleep(time.Hour)
		answers <- allow
		synctest.Wait()
		assert.Equal(t, []string{"a.test has now been allowed. Repeat what failed for lack of it."}, r.Hints.Take())
		assert.Regexp(t, "^502 ", r.connect("a.test:443"))
		assert.Len(t, r.doors.Asked(), 1)
	})
}

func TestADenialReachesTheAgentWithItsReasonAndIsNotAskedAgain(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		r.connect("a.test:443")
		answers <- core.Permission{Message: "Use the mirror.\r\nSet-Cookie: x"}
		synctest.Wait()
		assert.Equal(t, []string{"The sandbox does not connect to a.test. Use the mirror.\r\nSet-Cookie: x"},
			r.Hints.Take())
		assert.Equal(t, "403 Veglia: a.test was not allowed", r.connect("a.test:443"))
		assert.Len(t, r.doors.Asked(), 1)
	})
}

func TestAnAnswerCoversNoOtherService(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		r.doors.Network.Ask = rules("Network(ruled.test:80)")
		for first, second := range map[string]string{
			"a.test:443": "a.test:22", "b.test:8443": "b.test", "ruled.test:443": "ruled.test",
			"localhost:3000": "localhost:5432", "10.0.0.5:443": "10.0.0.5:80",
		} {
			go func() { answers <- allow }()
			assert.Regexp(t, "^502 ", r.connect(first))
			assert.Contains(t, r.get("http://"+second).status, "the owner was asked about "+second)
			answers <- core.Permission{}
		}
	})
}

func TestARevokedGrantAllowsNoMore(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		r.connect("a.test:443")
		r.doors.AllowHosts("a.test")
		answers <- allow
		synctest.Wait()
		assert.Regexp(t, "^502 ", r.connect("a.test:443"))
		r.doors.Network.Allow = nil
		r.doors.AllowHosts()
		assert.Regexp(t, "^403 ", r.connect("a.test:443"))
		assert.Len(t, r.doors.Asked(), 2)
	})
}

func TestHundredsOfHostsMakeTenRequestsAndBoundedRecords(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, answers chan<- core.Permission) {
		began := time.Now()
		for i := range 500 {
			assert.Regexp(t, "^403 ", r.connect(fmt.Sprint("h", i, ".test:443")))
		}
		assert.Equal(t, 10*core.ConnectionHold, time.Since(began))
		assert.Len(t, r.doors.Asked(), 10)
		assert.Len(t, r.doors.Crossings(), 100)
		assert.Len(t, r.doors.Troubles(), 2)
		assert.Equal(t, []string{"network.too_many_requests", "network.too_many_hosts"}, r.troubles())
		assert.Len(t, r.Hints.Take(), 11)

		answers <- allow
		synctest.Wait()
		r.connect("another.test:443")
		assert.Len(t, r.doors.Asked(), 11, "an owner who says yes is there to be asked")
	})
}

func TestAConnectionThatIsHeldWhenTheRunEndsIsRecordedAsRefused(t *testing.T) {
	withOwner(t, func(t *testing.T, r *rig, _ chan<- core.Permission) {
		_, err := io.WriteString(r.open(), connectRequest("a.test:443"))
		require.NoError(t, err)
		synctest.Wait()
		r.proxy.Close()
		assert.Equal(t, []core.Crossing{refused("a.test")}, r.doors.Crossings())
	})
}
