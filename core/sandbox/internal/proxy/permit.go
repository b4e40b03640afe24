package proxy

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// maxUnallowed bounds the requests of one run that are open, expired or denied. Further hosts are refused unasked.
const maxUnallowed = 10

// requests are those made for hosts. Each answer holds for the rest of the run.
type requests struct {
	mu        sync.Mutex
	byKey     map[requestKey]*request
	unallowed int
	// tooMany tells the owner of the first host that got no request.
	tooMany sync.Once
}

// requestKey is the same for all connections that one answer covers: those to one port of a host. The two ports of
// the web count as one, unless a rule tells them apart or the address is local.
type requestKey struct {
	host, rule string
	verdict    core.Verdict
}

type request struct {
	host      string
	holdUntil time.Time
	// answer is set before answered is closed, and both happen under the lock of requests.
	answer   core.Permission
	answered chan struct{}
}

// permit decides whether a client may connect to a host, and may wait for the owner. An error is for fail.
func (p *Proxy) permit(ctx context.Context, from *client, target endpoint.Endpoint) error {
	p.parts.Hints.Remove(lookupHint(target.Name))
	if cannotExist(target) {
		return noSuchHost(target.Short())
	}
	wanted, err := p.describe(target)
	if err != nil {
		return err
	}
	if p.isInPorts(target) {
		wanted.Source = core.FromSandboxPorts
	}
	evaluation := p.parts.Doors.Evaluate(wanted.Action())
	switch evaluation.Verdict {
	case core.Allow:
		return nil
	case core.Deny:
		return forbidden(target.Short(), evaluation.Reason)
	}
	key := requestKey{host: target.Short(), verdict: evaluation.Verdict}
	if wanted.Local {
		key.host = target.String()
	}
	for _, part := range evaluation.Parts {
		key.rule += part.Rule.Text
	}
	asked, isNew := p.requests.join(key, target.Short(), p.parts.Hold)
	if asked == nil {
		p.requests.tooMany.Do(func() {
			p.parts.Doors.Trouble(core.Say("network.too_many_requests").
				With("Limit", strconv.Itoa(maxUnallowed)).With("Host", target.Short()))
		})
		return tooManyRequests()
	}
	if isNew {
		// A client that gives up during the hold gets no refusal, so the agent's hint is left now.
		p.hint(unanswered(asked.host))
		wanted.WantedBy = p.parts.CommandAt(addressOf(from.RemoteAddr()).Port(), addressOf(from.LocalAddr()).Port())
		p.working.Go(func() { p.ask(key, asked, wanted.Action()) })
	}
	return asked.await(ctx)
}

// join gives the request with a key, or a new one. It gives nil if there may be no more.
func (r *requests) join(key requestKey, host string, hold time.Duration) (_ *request, isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.byKey[key]; known != nil || r.unallowed >= maxUnallowed {
		return known, false
	}
	if r.byKey == nil {
		r.byKey = map[requestKey]*request{}
	}
	r.byKey[key] = &request{host: host, holdUntil: time.Now().Add(hold), answered: make(chan struct{})}
	r.unallowed++
	return r.byKey[key], true
}

// ask waits for the answer, however long after the hold it comes, and leaves the agent a hint of it.
func (p *Proxy) ask(key requestKey, asked *request, action core.Action) {
	answer := p.parts.Doors.Permit(p.ctx, action)
	isGranted := answer.Allowed && p.parts.Doors.Evaluate(action).Verdict == core.Allow
	p.requests.mu.Lock()
	defer p.requests.mu.Unlock()
	asked.answer = answer
	defer close(asked.answered)
	if !answer.Allowed {
		p.hint(turnedDown(asked.host, answer))
		return
	}
	p.requests.unallowed--
	if isGranted {
		// The grant decides from now on, so that revoking it takes effect.
		delete(p.requests.byKey, key)
	}
	if wasUnread := p.parts.Hints.Remove(asked.host); !wasUnread || time.Now().After(asked.holdUntil) {
		p.parts.Hints.Set(asked.host, asked.host+" has now been allowed. Repeat what failed for lack of it.")
	}
}

// await holds a connection. The hold is counted from the request, so that a client's retries fail at once.
func (r *request) await(ctx context.Context) error {
	select {
	case <-r.answered:
	case <-time.After(time.Until(r.holdUntil)):
	case <-ctx.Done():
	}
	if !r.isAnswered() {
		refused := unanswered(r.host)
		refused.awaits = r
		return refused
	}
	if !r.answer.Allowed {
		return turnedDown(r.host, r.answer)
	}
	return nil
}

func (r *request) isAnswered() bool {
	select {
	case <-r.answered:
		return true
	default:
		return false
	}
}
