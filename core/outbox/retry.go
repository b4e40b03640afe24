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
	// failuresBeforeTrouble keeps a short outage out of the status.
	failuresBeforeTrouble = 3
)

// addressState is stored for an address only while sending to it fails, or after its chat has moved.
type addressState struct {
	To core.Address `json:"to"`
	// MovedTo is the chat's new id.
	MovedTo string `json:"moved_to,omitempty"`
	// Failures counts the tries in a row that failed. The first was at Since and the last at Tried.
	Failures int       `json:"failures,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Tried    time.Time `json:"tried,omitzero"`
	// Error is the last failure, and Unreachable its cause and fix when the service gave them.
	Error       string      `json:"error,omitempty"`
	Unreachable core.Phrase `json:"unreachable,omitzero"`
	// RetryAt ends our own back-off, which may be cut short. ServiceRetryAt ends the wait that the service asked
	// for, which may not.
	RetryAt        time.Time `json:"retry_at,omitzero"`
	ServiceRetryAt time.Time `json:"embargo,omitzero"`
}

var stateSchema = &core.Schema[core.Address, addressState]{
	Name: "route",
	ID:   func(state addressState) core.Address { return state.To },
	Key:  addressKey,
}

func stateTable(tx *core.Tx) core.Table[core.Address, addressState] { return stateSchema.In(tx) }

// recordResult stores how a call went. Success and rejection are facts about the message, and go to the
// operation. Any other failure is a fact about the address, and the same message is tried again later.
func (s *sender) recordResult(tx *core.Tx, op operation, failure error) {
	state, known := stateTable(tx).Get(s.to)
	state.To = s.to
	sendError, typed := errors.AsType[*core.SendError](failure)
	if !typed {
		sendError = &core.SendError{Err: failure}
	}
	switch {
	case failure == nil || sendError.Rejected:
		op.record(tx, failure)
		if state.MovedTo != "" {
			stateTable(tx).Put(addressState{To: s.to, MovedTo: state.MovedTo})
		} else if known {
			stateTable(tx).Delete(s.to)
		}
	case sendError.MovedTo != "" && sendError.MovedTo != cmp.Or(state.MovedTo, s.to.Chat):
		slog.Info("a chat has moved", "from", chatKey(s.to), "to", sendError.MovedTo)
		stateTable(tx).Put(addressState{To: s.to, MovedTo: sendError.MovedTo})
	case s.ctx.Err() == nil || typed:
		// A call that was only cut off by the end of the session does not count against the address.
		stateTable(tx).Put(s.backOff(state, sendError))
	}
}

func (s *sender) backOff(state addressState, sendError *core.SendError) addressState {
	now := s.clock.Now()
	if problem := s.mask(sendError); problem != state.Error {
		state.Error = problem
		slog.Warn("sending failed, and will be tried again", "to", chatKey(s.to), "error", problem)
	}
	state.Failures++
	state.Since, state.Tried = core.Earliest(state.Since, now), now
	state.Unreachable = sendError.Unreachable
	state.RetryAt, state.ServiceRetryAt = time.Time{}, time.Time{}
	if sendError.RetryAfter > 0 {
		state.ServiceRetryAt = now.Add(sendError.RetryAfter)
		return state
	}
	state.RetryAt = now.Add(backOffOf(s.to, sendError).After(state.Failures))
	return state
}

func backOffOf(to core.Address, sendError *core.SendError) core.Backoff {
	if to.Service == notifierService || !sendError.Unreachable.IsZero() {
		return core.Backoff{First: firstBackOff, Longest: longestBackOff}
	}
	return core.Backoff{First: firstBackOff, Longest: longestChatBackOff}
}

func (s *session) mask(err error) string { return s.live.Current().Mask(err.Error()) }

// nextAttemptAt is when an address may be tried again. If the clock has been set back since the last try, that
// is now, since the wait would otherwise grow by as much.
func nextAttemptAt(state addressState, now time.Time) time.Time {
	if now.Before(state.Tried) {
		return now
	}
	if state.ServiceRetryAt.After(state.RetryAt) {
		return state.ServiceRetryAt
	}
	return state.RetryAt
}

// endBackOff gives a chat an early try when someone waits for a message there. An owner who has
// just typed something shows that the service is back, or that the bot is no longer blocked.
func (o *Outbox) endBackOff(tx *core.Tx, to core.Address) {
	if to.Service == notifierService {
		return
	}
	for state := range stateTable(tx).All() {
		if state.To.Service == to.Service && !state.RetryAt.IsZero() {
			state.RetryAt = time.Time{}
			stateTable(tx).Put(state)
			o.wakeSender(tx, state.To)
		}
	}
}

// currentAddress is the sender's address, with the chat's new id if it has moved.
func (s *sender) currentAddress(tx *core.Tx) core.Address {
	state, _ := stateTable(tx).Get(s.to)
	to := s.to
	to.Chat = cmp.Or(state.MovedTo, to.Chat)
	return to
}

func troubleOf(state addressState) core.Phrase {
	switch {
	case !state.Unreachable.IsZero():
		return core.Say("outbox.unreachable").WithPhrase("Where", nameOf(state.To)).
			WithPhrase("Why", state.Unreachable)
	case state.Failures >= failuresBeforeTrouble:
		return core.Say("outbox.failing").WithPhrase("Where", nameOf(state.To)).
			WithTime("Since", state.Since).With("Error", state.Error)
	}
	return core.Phrase{}
}
