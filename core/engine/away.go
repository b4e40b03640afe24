package engine

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

const (
	// maxLateness is how much later than planned the loop may look at the clock. Any later, and the daemon was
	// away: the machine slept, or the process was stopped.
	maxLateness = 2 * time.Second
	// phaseTime is how long it plans for a phase of a pass, so that a slow disk is not taken for a sleep.
	phaseTime = 10 * time.Second
	// chatSilenceLimit is how long work waits for chats that give no sign of life.
	chatSilenceLimit = 30 * time.Second
	// chatBacklogLimit is how long it waits for chats whose inputs keep coming. It is well within the time for
	// which a slot may be late.
	chatBacklogLimit = 10 * time.Minute
	// claimWait is how long a worker's claim waits for the chats before the worker is told to try again.
	claimWait = 2 * time.Second

	unreadCondition = "unread chats"
)

// ReadChats asks every chat afresh, and acts on all the inputs that wait there or in the store. It returns nil once
// that is done, and an error only when ctx ends. It calls progress at first and whenever a chat advances, with the
// names of those that it still waits for.
type ReadChats func(ctx context.Context, progress func(unread []string)) error

var errChatsUnread = errors.New("the daemon is still reading its chats")

// readChatsIfAway returns once the loop may start work and let deadlines pass, or with an error once ctx has ended.
// That is at once, unless the daemon has just started or has been away. Then an owner's pause or answer may be
// waiting in a chat, and comes first.
func (l *loop) readChatsIfAway(ctx context.Context) error {
	for l.parts.ReadChats != nil && ctx.Err() == nil && l.wasAway() {
		l.awaitChats(ctx)
	}
	l.expectBy(l.parts.Clock.Now().Add(phaseTime))
	if ctx.Err() == nil {
		l.chatsRead.Store(true)
	}
	return ctx.Err()
}

func (e *Engine) wasAway() bool { return e.parts.Clock.Now().UnixNano() > e.expected.Load() }

// expectBy notes when the loop will next look at the clock.
func (e *Engine) expectBy(at time.Time) { e.expected.Store(at.Add(maxLateness).UnixNano()) }

// sleep is Clock.Sleep for the loop, after which wasAway can tell whether it lasted too long.
func (l *loop) sleep(ctx context.Context, until time.Time, wake <-chan struct{}) {
	if now := l.parts.Clock.Now(); !l.wasAway() && (until.IsZero() || until.After(now)) {
		l.expectBy(core.Earliest(until, now.Add(core.MaxSleep)))
	}
	l.parts.Clock.Sleep(ctx, until, wake)
}

// awaitChats begins a new reading of the chats. It returns when that is done, when it has taken too long, or when
// the daemon has been away again. A reading that takes too long goes on, and is a trouble until it is done.
func (l *loop) awaitChats(ctx context.Context) {
	l.chatsRead.Store(false)
	l.stopReading()
	began := l.parts.Clock.Now()
	l.expectBy(began.Add(phaseTime))
	r := &chatReading{engine: l.Engine, advanced: began, done: make(chan struct{})}
	reading, cancel := context.WithCancel(ctx)
	l.stopReading = func() {
		cancel()
		<-r.done
	}
	go r.run(reading)

	for ctx.Err() == nil && !l.wasAway() {
		now := l.parts.Clock.Now()
		// If the clock is set back, the limits count from the new time.
		began = core.Earliest(began, now)
		until, over := r.check(now, began.Add(chatBacklogLimit))
		if over {
			return
		}
		l.sleep(ctx, until, r.done)
	}
}

// chatReading is one call of ReadChats.
type chatReading struct {
	engine *Engine
	done   chan struct{}

	mu       sync.Mutex
	unread   []string
	advanced time.Time
	complete bool
}

func (r *chatReading) run(ctx context.Context) {
	defer close(r.done)
	err := r.engine.parts.ReadChats(ctx, func(unread []string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unread, r.advanced = unread, r.engine.parts.Clock.Now()
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.complete = true
		r.engine.parts.Troubles.Clear(unreadCondition)
	}
}

// check says until when work must wait for the reading, or that the wait is over. It sets the trouble when the
// wait ends before the reading does.
func (r *chatReading) check(now, latest time.Time) (until time.Time, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.advanced = core.Earliest(r.advanced, now)
	until = core.Earliest(r.advanced.Add(chatSilenceLimit), latest)
	if !r.complete && !now.Before(until) {
		unread := core.Say("trouble.chats_unread").With("Chats", strings.Join(r.unread, ", "))
		if len(r.unread) > 0 {
			// A chat that cannot be reached has other troubles as well, and this is not one problem more.
			unread = unread.Blaming(core.ChatPart(r.unread[0]))
		}
		r.engine.parts.Troubles.Set(trouble.Condition{Name: unreadCondition, Trouble: unread})
	}
	return until, r.complete || !now.Before(until)
}

// awaitChatsRead is for a start that is decided outside the loop. It fails if the loop is still waiting for the chats
// after claimWait.
func (e *Engine) awaitChatsRead() error {
	const interval = 20 * time.Millisecond
	for waited := time.Duration(0); e.parts.ReadChats != nil; waited += interval {
		// The loop clears chatsRead before it moves the expected time, so they are read in the other order.
		if !e.wasAway() && e.chatsRead.Load() {
			break
		}
		if waited >= claimWait {
			return errChatsUnread
		}
		e.Wake()
		time.Sleep(interval)
	}
	return nil
}
