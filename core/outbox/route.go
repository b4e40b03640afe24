package outbox

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	firstBackOff = time.Second
	// longestChatBackOff is short, because a card may be waiting with its deadline running.
	longestChatBackOff = 30 * time.Second
	// longestBackOff is for notifiers, which start a process, and for unreachable addresses.
	longestBackOff = 5 * time.Minute
	// failuresWorthTelling keeps a hiccup out of the status.
	failuresWorthTelling = 3
)

// settle records how a call went: on the message when it arrived or never will, else on the route.
func (l *lane) settle(tx *core.Tx, done step, failure error) {
	route, known := tx.Routes().Get(l.to)
	route.To = l.to
	refusal, typed := errors.AsType[*core.SendError](failure)
	if !typed {
		refusal = &core.SendError{Err: failure}
	}
	switch {
	case failure == nil || refusal.Rejected:
		done.record(tx, failure)
		if route.MovedTo != "" {
			tx.Routes().Put(core.Route{To: l.to, MovedTo: route.MovedTo})
		} else if known {
			tx.Routes().Delete(l.to)
		}
	case refusal.MovedTo != "" && refusal.MovedTo != cmp.Or(route.MovedTo, l.to.Chat):
		slog.Info("a chat has moved", "from", l.to.ChatKey(), "to", refusal.MovedTo)
		tx.Routes().Put(core.Route{To: l.to, MovedTo: refusal.MovedTo})
	case l.ctx.Err() == nil || typed:
		tx.Routes().Put(l.backOff(route, refusal))
	}
}

func (l *lane) backOff(route core.Route, refusal *core.SendError) core.Route {
	now := l.clock.Now()
	if problem := l.mask(refusal); problem != route.Error {
		route.Error = problem
		slog.Warn("sending failed, and will be tried again", "to", l.to.ChatKey(), "error", problem)
	}
	route.Failures++
	route.Since, route.Tried = core.Earliest(route.Since, now), now
	route.Unreachable = refusal.Unreachable
	route.RetryAt, route.Embargo = time.Time{}, time.Time{}
	if refusal.RetryAfter > 0 {
		route.Embargo = now.Add(refusal.RetryAfter)
		return route
	}
	longest := longestChatBackOff
	if l.to.Service == notifierChannel || !route.Unreachable.IsZero() {
		longest = longestBackOff
	}
	route.RetryAt = now.Add(core.Backoff{First: firstBackOff, Longest: longest}.After(route.Failures))
	return route
}

func (l *lane) mask(err error) string { return l.live.Current().Mask(err.Error()) }

// closedUntil is when an address may be tried again. A clock that was set back ends the wait,
// which would otherwise grow by as much.
func closedUntil(route core.Route, now time.Time) time.Time {
	if now.Before(route.Tried) {
		return now
	}
	if route.Embargo.After(route.RetryAt) {
		return route.Embargo
	}
	return route.RetryAt
}

// endBackOff gives a chat an early try when someone waits for a message there. An owner who has
// just typed something shows that the service is back, or that the bot is no longer blocked.
func (o *Outbox) endBackOff(tx *core.Tx, to core.Address) {
	if to.Service == notifierChannel {
		return
	}
	for route := range tx.Routes().All() {
		if route.To.Service == to.Service && !route.RetryAt.IsZero() {
			route.RetryAt = time.Time{}
			tx.Routes().Put(route)
			o.wakeLane(tx, route.To)
		}
	}
}

// whereNow is the lane's address, after any move.
func (l *lane) whereNow(tx *core.Tx) core.Address {
	route, _ := tx.Routes().Get(l.to)
	to := l.to
	to.Chat = cmp.Or(route.MovedTo, to.Chat)
	return to
}

func troubleOf(route core.Route) core.Phrase {
	switch {
	case !route.Unreachable.IsZero():
		return core.Say("outbox.unreachable").WithPhrase("Where", nameOf(route.To)).WithPhrase("Why", route.Unreachable)
	case route.Failures >= failuresWorthTelling:
		return core.Say("outbox.failing").WithPhrase("Where", nameOf(route.To)).
			WithTime("Since", route.Since).With("Error", route.Error)
	}
	return core.Phrase{}
}
