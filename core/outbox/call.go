package outbox

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// chatTimeout bounds a call to a chat. An upload gets a second more for each slowestUpload bytes.
	chatTimeout   = 30 * time.Second
	slowestUpload = 20_000
	// notifierTimeout leaves time to start the notifier's plugin.
	notifierTimeout = 2 * time.Minute
	// stopGrace is how long a call may go on after the session has ended.
	stopGrace = 3 * time.Second
)

// call is an operation's call to the service, from its start until its outcome is recorded.
type call struct {
	operation
	began  time.Time
	cancel context.CancelFunc
	// keepsOrder has the rest of the item's queue wait for it, however long it takes.
	keepsOrder bool
	// overtaken says that another call succeeded meanwhile, and cancelled that this one was cut off for that reason.
	overtaken, cancelled bool
	// probed says that it has already been the occasion for a probe.
	probed bool

	// ended is closed once failure and took are set.
	ended   chan struct{}
	failure error
	took    time.Duration
}

func (c *call) item() *item { return c.items[0] }

func (c *call) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// start makes an operation's call in the background.
func (s *sender) start(op operation) {
	ctx, cancel := context.WithCancel(context.Background())
	first := op.items[0]
	// No answer waits for a slow one before it, and nothing that is awaited waits for an upload.
	givesWay := first.history.isLeftBehind || first.priority <= replacementPriority ||
		first.priority.isAwaited() && op.upload > 0
	started := &call{
		operation: op, began: time.Now(), cancel: cancel, keepsOrder: !givesWay, ended: make(chan struct{}),
	}
	for _, it := range op.items {
		it.call = started
	}
	s.calls = append(s.calls, started)
	s.passedOver[first.queue()] = 0
	s.noteStart(started)
	s.running.Go(func() {
		defer cancel()
		started.failure = s.attempt(ctx, timeoutOf(s.to, op.upload), op.call)
		started.took = time.Since(started.began)
		close(started.ended)
		s.waker.Wake()
	})
}

func timeoutOf(to core.Address, upload int) time.Duration {
	base := chatTimeout
	if to.Service == notifierService {
		base = notifierTimeout
	}
	return base + time.Duration(upload/slowestUpload)*time.Second
}

func uploadOf(part core.Message) (size int) {
	for _, file := range part.Files {
		size += len(file.Data)
	}
	return size
}

// attempt makes one call, and lets it go on for stopGrace after the session has ended. A message whose call is
// cut off may still arrive, and would then be sent twice.
func (s *session) attempt(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(s.ctx, func() {
		select {
		case <-ctx.Done():
		case <-time.After(stopGrace):
			cancel()
		}
	})()
	return call(ctx)
}

// mayOverlap reports whether every call under way has had its time alone. That of a stuck item gets none. A slow
// call of an item that keeps failing is the occasion for a probe.
func (c *choice) mayOverlap() bool {
	for _, active := range c.calls {
		if active.item().history.stuck {
			continue
		}
		if active.hasEnded() || !c.isDue(active.began.Add(overlapAfter)) {
			return false
		}
		c.allowProbeAfter(active)
	}
	return true
}

func (s *sender) recordEndedCalls() {
	for {
		at := slices.IndexFunc(s.calls, (*call).hasEnded)
		if at < 0 {
			return
		}
		ended := s.calls[at]
		s.calls = slices.Delete(s.calls, at, at+1)
		for _, it := range ended.items {
			it.call, s.unfiled[it.id] = nil, true
		}
		s.recordResult(ended)
		s.maintenance.Wake()
	}
}

// recordResult stores how a call went. Success and rejection are facts about the message, and go to the
// operation. After any other failure the same message is tried again later.
func (s *sender) recordResult(ended *call) {
	sendError := sendErrorOf(ended.failure)
	switch {
	case ended.failure == nil || sendError.Rejected:
		s.commit(func(tx *core.Tx) {
			ended.record(tx, ended.failure)
			s.endFailures(tx)
		})
		s.noteServed(ended.item().queue())
		s.noteSuccess(ended)
	case sendError.MovedTo != "":
		s.commit(func(tx *core.Tx) {
			if state, _ := stateTable(tx).Get(s.to); sendError.MovedTo == cmp.Or(state.MovedTo, s.to.Chat) {
				s.backOff(tx, sendError)
				return
			}
			slog.Info("a chat has moved", "from", chatKey(s.to), "to", sendError.MovedTo)
			stateTable(tx).Put(addressState{To: s.to, MovedTo: sendError.MovedTo})
		})
	case ended.cancelled && sendError.RetryAfter == 0, s.ctx.Err() != nil && errors.Is(ended.failure, context.Canceled):
		// A call that was cut off from here counts against neither the message nor the address.
	default:
		s.noteFailure(ended, sendError)
	}
}

// sendErrorOf gives any failure the form of a SendError.
func sendErrorOf(failure error) *core.SendError {
	if sendError, typed := errors.AsType[*core.SendError](failure); typed {
		return sendError
	}
	return &core.SendError{Err: failure}
}
