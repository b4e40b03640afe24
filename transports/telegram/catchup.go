package telegram

import (
	"context"
	"net/http"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

// CatchUp gives up the open poll, and polls without waiting until no update is left.
func (t *Transport) CatchUp(ctx context.Context) error { return t.catchUps.Ask(ctx) }

// catchUp is the latest call of CatchUp that the poller has seen.
type catchUp struct {
	call  int
	began time.Time
	// client is nil once the call is answered. It is a new one, so that it has no connection from before a sleep.
	client *http.Client
}

func (c catchUp) isAfter(input core.Input) bool { return input.At.After(c.began) }

func (p *poller) isCatchingUp() bool { return p.catchUp.client != nil }

// noteCatchUp begins to catch up if there is a new call.
func (p *poller) noteCatchUp() {
	call, waits := p.catchUps.Latest()
	if call == p.catchUp.call {
		return
	}
	p.dropCatchUpClient()
	p.catchUp = catchUp{call: call, began: time.Now()}
	if waits {
		p.client.CloseIdleConnections()
		// The network may be back only now, so the pauses between tries begin short again.
		p.catchUp.client, p.failures = remote.NewClient(), 0
	}
}

func (p *poller) caughtUp() {
	if p.isCatchingUp() {
		p.catchUps.Answer(p.catchUp.call)
		p.dropCatchUpClient()
	}
}

func (p *poller) dropCatchUpClient() {
	if p.isCatchingUp() {
		p.catchUp.client.CloseIdleConnections()
		p.catchUp.client = nil
	}
}
