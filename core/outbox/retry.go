package outbox

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

const (
	firstBackOff = time.Second
	// longestChatBackOff is short, because a card may be waiting with its deadline running.
	longestChatBackOff = 30 * time.Second
	// longestBackOff is for notifiers, which start a process, and for unreachable addresses.
	longestBackOff = 5 * time.Minute
	// failuresBeforeTrouble keeps a short outage out of the status.
	failuresBeforeTrouble = 3
	// An outage that has ended is in the next report if it had this many failures and lasted this long. A machine
	// that slept through it has had few.
	failuresBeforeReport = 10
	outageBeforeReport   = 10 * time.Minute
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

// endFailures records that the service has dealt with a call.
func (s *sender) endFailures(tx *core.Tx) {
	state, known := stateTable(tx).Get(s.to)
	now := s.clock.Now()
	if state.Failures >= failuresBeforeReport && now.Sub(state.Since) >= outageBeforeReport {
		late := core.Say("outbox.was_failing").WithPhrase("Where", nameOf(s.to)).
			WithTime("From", state.Since).WithTime("To", now).With("Error", state.Error)
		tx.OnCommit(func() { s.troubles.RecordEnded(fmt.Sprint("outage ", s.to), late) })
	}
	if state.MovedTo != "" {
		stateTable(tx).Put(addressState{To: s.to, MovedTo: state.MovedTo})
	} else if known {
		stateTable(tx).Delete(s.to)
	}
}

// backOff records a failure against the address, and when it may be tried again.
func (s *sender) backOff(tx *core.Tx, sendError *core.SendError) {
	state, _ := stateTable(tx).Get(s.to)
	now := s.clock.Now()
	if problem := s.wordsOf(sendError); problem != state.Error {
		state.Error = problem
		slog.Info("sending failed, and will be tried again", "to", chatKey(s.to), "error", problem)
	}
	// A wait that the service asked of another call still holds.
	state.ServiceRetryAt, _ = state.waitsAt(now)
	state.To, state.Unreachable = s.to, sendError.Unreachable
	state.Failures++
	state.Since, state.Tried = core.Earliest(state.Since, now), now
	if sendError.RetryAfter > 0 {
		state.RetryAt, state.ServiceRetryAt = time.Time{}, now.Add(sendError.RetryAfter)
	} else {
		state.RetryAt = now.Add(backOffOf(s.to, sendError).After(state.Failures))
	}
	stateTable(tx).Put(state)
}

// shortenBackOff has the address tried again after wait at the latest.
func (s *sender) shortenBackOff(tx *core.Tx, wait time.Duration) {
	state, _ := stateTable(tx).Get(s.to)
	if latest := s.clock.Now().Add(wait); state.RetryAt.After(latest) {
		state.RetryAt = latest
		stateTable(tx).Put(state)
	}
}

func backOffOf(to core.Address, sendError *core.SendError) core.Backoff {
	if to.Service == notifierService || !sendError.Unreachable.IsZero() {
		return core.Backoff{First: firstBackOff, Longest: longestBackOff}
	}
	return core.Backoff{First: firstBackOff, Longest: longestChatBackOff}
}

// wordsOf gives a failure as the owner reads it, with no secret. That of a notifier's plugin is a phrase.
func (s *session) wordsOf(err error) string {
	words := err.Error()
	if phrase, isPhrase := errors.AsType[core.Phrase](err); isPhrase {
		words = locales.For(s.live.Preferences(s.RememberedSettings())).Say(phrase)
	}
	return s.live.Current().Mask(words)
}

// waitsAt gives the end of the wait that the service asked for, and of our own back-off. Neither is before now. If
// the clock has been set back since the last try, both are now, since they would otherwise grow by as much.
func (state addressState) waitsAt(now time.Time) (serviceRetryAt, retryAt time.Time) {
	notBeforeNow := func(at time.Time) time.Time {
		if at.Before(now) || now.Before(state.Tried) {
			return now
		}
		return at
	}
	return notBeforeNow(state.ServiceRetryAt), notBeforeNow(state.RetryAt)
}

// endBackOff gives each chat of a service an early try. An owner who has just typed something shows that the
// service is back, or that the bot is no longer blocked.
func (o *Outbox) endBackOff(tx *core.Tx, service string) {
	o.afterCommit(tx, func(s *session) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for to, existing := range s.senders {
			if to.Service == service {
				existing.skipBackOff.Store(true)
				existing.waker.Wake()
			}
		}
	})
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
