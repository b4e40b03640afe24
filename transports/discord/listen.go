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
	// stableAfter is how long a connection must last for earlier failures to be forgotten.
	stableAfter = 10 * time.Second
	// promptStart is how soon the first session must come for no tap to count as missed.
	promptStart = 10 * time.Second
	// toleratedFailures is how many failures in a row may happen before the owner is told.
	toleratedFailures = 2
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
	var background sync.WaitGroup
	s := &listener{Transport: t, receiver: receiver, began: t.clock.Now(), lastHeard: time.Now()}
	s.startMenu = sync.OnceFunc(func() {
		background.Go(func() { remote.KeepMenu(ctx, t.clock, t.menuCheck, receiver, t.register) })
	})
	s.startKeepingWarm = sync.OnceFunc(func() { background.Go(func() { t.keepWarm(ctx) }) })
	s.loadSession()
	for ctx.Err() == nil {
		s.noteCatchUp()
		err := s.connect(ctx)
		switch fix, final := finalClose(err); {
		case final:
			s.notifyTrouble(fix)
			<-ctx.Done()
		case errors.Is(err, errCatchUp):
			s.readyAt = time.Time{}
		case ctx.Err() == nil:
			pause, cancel := t.catchUps.UntilAfter(ctx, s.catchUp)
			remote.Pause(pause, t.clock, s.failed(err))
			cancel()
		}
	}
	s.saveSession()
	background.Wait()
	t.api.client.CloseIdleConnections()
}

// listener is the state of one Listen.
type listener struct {
	*Transport
	receiver                    core.Receiver
	startMenu, startKeepingWarm func()
	gateway                     string
	// saved is the session as the store has it.
	session, saved     session
	sessions, failures int
	budget             ConnectionBudget
	// catchUp is the latest call of CatchUp that has been seen.
	catchUp int
	// lastHeard is when the gateway last showed that it was delivering, and missedSince is its value before a new
	// session, until the direct messages from then on have been read. Both are by the machine's own clock, since
	// they are compared with Discord's.
	lastHeard, missedSince time.Time
	// readyAt is zero until the present connection is ready.
	began, readyAt time.Time
	// lastTrouble is the id of the trouble that the receiver was last told of, so that it is not told
	// twice.
	lastTrouble string
}

var (
	errSessionRefused = errors.New("the gateway refused the session")
	errSessionExpired = errors.New("the gateway no longer has the session")
)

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

// failed handles the end of a connection, and returns the pause before the next one. It tells the receiver
// what is wrong once the failure has lasted.
func (s *listener) failed(err error) time.Duration {
	if !s.readyAt.IsZero() && s.clock.Now().Sub(s.readyAt) > stableAfter {
		s.failures = 0
	}
	s.readyAt = time.Time{}
	s.failures++
	if wait, ok := errors.AsType[overBudget](err); ok {
		s.notifyTrouble(core.Say("discord.over_budget").WithTime("Until", s.clock.Now().Add(time.Duration(wait))))
		return time.Duration(wait)
	}
	if s.failures > toleratedFailures {
		s.notifyTrouble(trouble(err))
	}
	pause := core.Backoff{First: firstRetry, Longest: slowestRetry}.After(s.failures)
	if refused, ok := errors.AsType[*apiError](err); ok && refused.RetryAfter > 0 {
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

func (s *listener) notifyTrouble(trouble core.Phrase) {
	if trouble.ID != s.lastTrouble {
		s.lastTrouble = trouble.ID
		s.receiver.Troubled(trouble)
	}
}

// ready handles the start of a session. A resumed session replays the events that were missed, and a new
// one does not.
func (s *listener) ready(resumed bool) {
	s.readyAt, s.lastTrouble = s.clock.Now(), ""
	afterGap := !resumed && (s.sessions > 0 || s.readyAt.Sub(s.began) > promptStart)
	s.sessions++
	if !resumed {
		s.missedSince = core.Earliest(s.missedSince, s.lastHeard)
	}
	s.lastHeard = time.Now()
	s.receiver.Connected(afterGap)
	s.startMenu()
	s.menuCheck.Wake()
}

// spendSession commits before the session is asked for, so that a crash cannot go uncounted. While the store fails,
// it counts in memory, since the owner must still be able to stop the work.
func (s *listener) spendSession() error {
	stored, readErr := core.Read(s.store, func(tx *core.Tx) ConnectionBudget { return ConnectionBudgetIn(tx).Get() })
	if stored.Full.After(s.budget.Full) {
		s.budget = stored
	}
	wait := s.budget.Spend(s.clock.Now())
	if err := errors.Join(readErr, s.store.Update(func(tx *core.Tx) error {
		ConnectionBudgetIn(tx).Put(s.budget)
		return nil
	})); err != nil {
		slog.Info("a Discord session is counted in memory only", "error", err)
	}
	if wait > 0 {
		return overBudget(wait)
	}
	return nil
}

func notStored(err error) core.Phrase {
	return core.Say("discord.not_stored").Because(err)
}
