package telegramtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

const maxBatch = 100

// queue is the updates that no poll has confirmed.
type queue struct {
	pending    []update
	nextUpdate int64
	// allowed is remembered from poll to poll. Empty is every kind.
	allowed []string
	// polls counts the polls, so that an open one can tell when a later one has replaced it.
	polls       int
	polling     bool
	webhook     bool
	longestPoll time.Duration
	// lastOffset is that of the latest poll, which came at lastPoll.
	lastOffset int64
	lastPoll   time.Time
}

type update struct {
	id   int64
	kind string
	json json.RawMessage
}

// WaitListening returns once a long poll is open.
func (s *Server) WaitListening() {
	s.TB.Helper()
	s.Await("a long poll", func() bool { return s.polling })
}

// WaitConfirmed returns once the bot has confirmed every update.
func (s *Server) WaitConfirmed() {
	s.TB.Helper()
	s.Await("every update to be confirmed", func() bool { return len(s.pending) == 0 })
}

// Unconfirmed counts the updates that the next poll could fetch again.
func (s *Server) Unconfirmed() (count int) {
	s.Look(func() { count = len(s.pending) })
	return count
}

// DropTaps forgets the unfetched taps, as Telegram does after 150 seconds.
func (s *Server) DropTaps() {
	s.Change(func() {
		s.pending = slices.DeleteFunc(s.pending, func(u update) bool { return u.kind == "callback_query" })
	})
}

// RenumberUpdates sets the next update's id, as Telegram does at random after a silent week.
func (s *Server) RenumberUpdates(next int64) { s.Change(func() { s.nextUpdate = next }) }

// AllowOnly sets the kinds of update, as an earlier program with the same token might have.
func (s *Server) AllowOnly(kinds ...string) { s.Change(func() { s.allowed = kinds }) }

// SetWebhook makes every poll fail with 409, or work again.
func (s *Server) SetWebhook(set bool) { s.Change(func() { s.webhook = set }) }

// PollFromElsewhere ends the open poll with 409, as another program's poll does.
func (s *Server) PollFromElsewhere() { s.Change(func() { s.polls, s.polling = s.polls+1, false }) }

// SetLongestPoll shortens the 50 seconds for which a poll is held.
func (s *Server) SetLongestPoll(longest time.Duration) { s.Change(func() { s.longestPoll = longest }) }

// Push queues an update of any kind and shape.
func (s *Server) Push(kind string, payload any) (action transporttest.Action) {
	s.Change(func() { action = s.push(kind, payload) })
	return action
}

func (s *Server) push(kind string, payload any) transporttest.Action {
	id := s.nextUpdate
	s.nextUpdate++
	if len(s.allowed) == 0 || slices.Contains(s.allowed, kind) {
		data := fmt.Appendf(nil, `{"update_id":%d,%q:%s}`, id, kind, transporttest.JSON(0, payload).Body)
		s.pending = append(s.pending, update{id: id, kind: kind, json: data})
	}
	return transporttest.Action{ID: strconv.FormatInt(id, 10), At: time.Now()}
}

func (s *Server) getUpdates(r request) (reply transporttest.Reply) {
	var (
		poll  int
		wait  time.Duration
		limit = maxBatch
	)
	s.Change(func() {
		if r.Has("allowed_updates") && json.Unmarshal([]byte(r.Get("allowed_updates")), &s.allowed) != nil {
			s.allowed = nil
		}
		// An offset beyond the last id is left over from an earlier numbering, and is ignored.
		if offset := r.number("offset"); offset <= s.nextUpdate && !s.webhook {
			s.pending = slices.DeleteFunc(s.pending, func(u update) bool { return u.id < offset })
		}
		if s.LimitsRates() && r.number("offset") == s.lastOffset && time.Since(s.lastPoll) < 500*time.Millisecond {
			limit = 1
		}
		s.lastOffset, s.lastPoll = r.number("offset"), time.Now()
		s.polls++
		poll, wait = s.polls, min(time.Duration(r.number("timeout"))*time.Second, s.longestPoll)
		s.polling = wait > 0 && len(s.pending) == 0
	})
	held, release := context.WithTimeout(r.ctx, wait)
	defer release()
	s.Until(held.Done(), func() bool { return len(s.pending) > 0 || s.polls != poll || s.webhook || s.IsDown() })
	s.Change(func() {
		s.polling = s.polling && s.polls != poll
		switch {
		case s.webhook:
			reply = refuse(http.StatusConflict,
				"can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
		case s.polls != poll:
			reply = refuse(http.StatusConflict,
				"terminated by other getUpdates request; make sure that only one bot instance is running")
		default:
			batch := []json.RawMessage{}
			for _, pending := range s.pending[:min(len(s.pending), limit)] {
				batch = append(batch, pending.json)
			}
			reply = ok(batch)
		}
	})
	return reply
}
