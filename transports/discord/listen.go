package discord

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 10 * time.Second
	// refusedRetry is the least pause that Discord asks for after it has refused a session.
	refusedRetry = time.Second
	// steadyAfter is how long a connection must last for earlier failures to be forgotten.
	steadyAfter = 10 * time.Second
	// promptStart is how soon the first session must come for no tap to count as missed.
	promptStart = 10 * time.Second
	// passingFailures is how many failures in a row are not yet worth the owner's attention.
	passingFailures = 2
)

// The gateway's close codes that need more than resuming.
const (
	closeNotAuthenticated = 4003
	closeBadToken         = 4004
	closeBadSequence      = 4007
	closeTimedOut         = 4009
	closeFirstFinal       = 4010
	closeLastFinal        = 4014
)

// Listen keeps one gateway connection. After a final close code it makes no other, since each try
// would count against the token.
func (t *Transport) Listen(ctx context.Context, receiver core.Receiver) {
	var helpers sync.WaitGroup
	s := &supervisor{Transport: t, receiver: receiver, began: t.clock.Now()}
	s.startHelpers = sync.OnceFunc(func() {
		helpers.Go(func() { remote.KeepMenu(ctx, t.clock, t.menuCheck, receiver, t.register) })
		helpers.Go(func() { t.keepWarm(ctx) })
	})
	for ctx.Err() == nil {
		err := s.connect(ctx)
		if fix, final := finalClose(err); final {
			s.report(fix, err)
			<-ctx.Done()
		} else if ctx.Err() == nil {
			remote.Pause(ctx, t.clock, s.failed(err))
		}
	}
	helpers.Wait()
	t.rest.client.CloseIdleConnections()
}

// supervisor is the state of one Listen.
type supervisor struct {
	*Transport
	receiver     core.Receiver
	startHelpers func()
	gateway      string
	session      session
	sessions     int
	failures     int
	// readyAt is zero until the present connection is ready.
	began, readyAt time.Time
	// reported is the trouble that the receiver knows.
	reported string
}

// session is what resuming takes. The zero value asks for a new one.
type session struct {
	id, url string
	// sequence is the last event that was stored. Resuming replays those after it.
	sequence int64
}

var errSessionRefused = errors.New("the gateway refused the session")

// overBudget says how long it is until the budget has a session again.
type overBudget time.Duration

func (overBudget) Error() string { return "too many connections today" }

func finalClose(err error) (fix core.Phrase, final bool) {
	switch closed, ok := errors.AsType[*websocket.CloseError](err); {
	case ok && closed.Code == closeBadToken:
		return core.Say("discord.bad_token"), true
	case ok && closed.Code >= closeFirstFinal && closed.Code <= closeLastFinal:
		return core.Say("discord.closed_" + strconv.Itoa(closed.Code)), true
	}
	return fix, false
}

// failed tells the receiver what is wrong, unless it may be a passing hitch, and gives the pause
// before the next try.
func (s *supervisor) failed(err error) time.Duration {
	if !s.readyAt.IsZero() && s.clock.Now().Sub(s.readyAt) > steadyAfter {
		s.failures = 0
	}
	s.readyAt = time.Time{}
	s.failures++
	if wait, ok := errors.AsType[overBudget](err); ok {
		s.report(core.Say("discord.over_budget").WithTime("Until", s.clock.Now().Add(time.Duration(wait))), err)
		return time.Duration(wait)
	}
	if s.failures > passingFailures {
		s.report(trouble(err), err)
	}
	pause := core.Backoff{First: firstRetry, Longest: slowestRetry}.After(s.failures)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.RetryAfter > 0 {
		return max(pause, refused.retryAfter())
	}
	if websocket.IsCloseError(err, closeNotAuthenticated, closeBadSequence, closeTimedOut) {
		s.session = session{}
	}
	if errors.Is(err, errSessionRefused) {
		return max(pause, refusedRetry)
	}
	return pause
}

func (s *supervisor) report(trouble core.Phrase, err error) {
	if trouble.ID != s.reported {
		s.reported = trouble.ID
		slog.Warn("the connection to Discord failed", "error", remote.Scrub(err, s.rest.token))
		s.receiver.Troubled(trouble)
	}
}

// ready is told of a new session, which replays nothing, or of a resumed one.
func (s *supervisor) ready(resumed bool) {
	s.readyAt, s.reported = s.clock.Now(), ""
	afterGap := !resumed && (s.sessions > 0 || s.readyAt.Sub(s.began) > promptStart)
	s.sessions++
	s.receiver.Connected(afterGap)
	s.startHelpers()
	s.menuCheck.Wake()
}

// spendSession commits before the session is asked for, so that a crash cannot go uncounted.
func (s *supervisor) spendSession() error {
	var wait time.Duration
	err := s.store.Update(func(tx *core.Tx) error {
		budget := ConnectionBudgetIn(tx).Get()
		wait = budget.Spend(s.clock.Now())
		ConnectionBudgetIn(tx).Put(budget)
		return nil
	})
	switch {
	case err != nil:
		return notStored(err)
	case wait > 0:
		return overBudget(wait)
	}
	return nil
}

func notStored(err error) core.Phrase {
	return core.Say("discord.not_stored").With("Reason", err.Error())
}
