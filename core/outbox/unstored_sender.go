package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// unstoredTriesInOrder is how often an unstored notice may fail before the later ones go ahead of it.
const unstoredTriesInOrder = 3

// unstoredSender sends the unstored notices of one address. It works beside that address's sender, which may be
// waiting for the store, and shares only the rate limit with it.
type unstoredSender struct {
	*session
	to      core.Address
	backend backend
	limiter *chatLimiter
	waker   core.Waker
	// movedTo is the chat's new id, and serviceRetryAt ends the wait that the service asked for.
	movedTo        string
	serviceRetryAt time.Time
}

func (s *session) wakeUnstoredSender(to core.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if existing, found := s.unstoredSenders[to]; found {
		existing.waker.Wake()
	} else if service := s.backendFor(to); service != nil && !s.ended && !isOwnerless(to) {
		created := &unstoredSender{
			session: s, to: to, backend: service, limiter: s.limiterOf(to, service), waker: core.NewWaker(),
		}
		s.unstoredSenders[to] = created
		s.running.Go(created.run)
	}
}

func (s *unstoredSender) run() {
	for s.ctx.Err() == nil {
		next, delivery, until := s.pick()
		if next == nil {
			s.waitUntil(until)
			continue
		}
		if s.limiter.Wait(s.ctx) != nil {
			return
		}
		delivery = s.sendPart(next, delivery)
		s.unstored.mu.Lock()
		next.deliveries[s.to] = delivery
		s.unstored.mu.Unlock()
		s.wakeUnstored()
	}
}

func (s *unstoredSender) waitUntil(until time.Time) {
	var due <-chan time.Time
	if !until.IsZero() {
		due = time.After(time.Until(until))
	}
	select {
	case <-due:
	case <-s.waker:
	case <-s.ctx.Done():
	}
}

// pick finds the notice to try now, replies first. If there is none, until is when there will be, or zero.
func (s *unstoredSender) pick() (_ *unstoredNotice, _ unstoredDelivery, until time.Time) {
	now := time.Now()
	if s.serviceRetryAt.After(now) {
		return nil, unstoredDelivery{}, s.serviceRetryAt
	}
	tx := s.RememberedSettings()
	s.unstored.mu.Lock()
	defer s.unstored.mu.Unlock()
	for _, direct := range []bool{true, false} {
		for _, n := range s.unstored.notices {
			delivery := n.deliveries[s.to]
			if n.notice.IsDirect() != direct || delivery.done || !slices.Contains(s.destinations(tx, n.notice), s.to) {
				continue
			}
			if !delivery.retryAt.After(now) {
				return n, delivery, time.Time{}
			}
			until = core.Earliest(until, delivery.retryAt)
			if delivery.failures < unstoredTriesInOrder {
				break
			}
		}
	}
	return nil, unstoredDelivery{}, until
}

// sendPart tries the next part of a notice, and returns the delivery as it then stands. Quiet hours take away the
// sound but hold nothing, since a notice that waits in memory is lost when the daemon ends.
func (s *unstoredSender) sendPart(n *unstoredNotice, delivery unstoredDelivery) unstoredDelivery {
	if delivery.parts == nil {
		message, found, err := s.render(n.notice)
		if err != nil {
			return s.afterFailure(n, delivery, err)
		}
		if delivery.parts = s.backend.Split(message); !found || len(delivery.parts) == 0 {
			return unstoredDelivery{done: true}
		}
	}
	quiet := s.live.Preferences(s.RememberedSettings()).IsQuiet(s.clock.Now())
	envelope := core.Envelope{
		To: s.to, Message: delivery.parts[delivery.sent], Plain: delivery.plain,
		Silent: quiet && isSilentInQuietHours(n.notice) || delivery.sent != audiblePart(delivery.parts),
		// No stored entry has the id 0, so none shares the key.
		Key: idempotencyKey(n.notice.At, s.to, []EntryID{0, n.number}, delivery.sent),
	}
	envelope.To.Chat = cmp.Or(s.movedTo, s.to.Chat)
	timeout := timeoutOf(s.to, uploadOf(envelope.Message))
	if err := s.attempt(context.Background(), timeout, func(ctx context.Context) error {
		_, err := s.backend.deliver(ctx, n.notice, envelope)
		return err
	}); err != nil {
		return s.afterFailure(n, delivery, err)
	}
	if delivery.sent+1 == len(delivery.parts) {
		return unstoredDelivery{done: true}
	}
	return unstoredDelivery{parts: delivery.parts, sent: delivery.sent + 1}
}

// render reads the store only for a notice that shows one of its records.
func (s *unstoredSender) render(notice core.Notice) (message core.Message, found bool, err error) {
	if notice.Subject() == "" && notice.Kind != core.ResultNotice {
		message, found = s.renderer.Render(s.RememberedSettings(), notice)
		return message, found, nil
	}
	err = s.store.View(func(tx *core.Tx) error {
		message, found = s.renderer.Render(tx, notice)
		return nil
	})
	return message, found, err
}

func (s *unstoredSender) afterFailure(n *unstoredNotice, delivery unstoredDelivery, failure error) unstoredDelivery {
	sendError := sendErrorOf(failure)
	switch {
	case sendError.Rejected && !delivery.plain:
		delivery.plain = true
	case sendError.Rejected:
		s.troubles.Record(core.Say("outbox.set_aside").WithPhrase("Where", nameOf(s.to)).
			WithPhrase("What", s.renderer.Describe(s.RememberedSettings(), n.notice)).Because(failure))
		return unstoredDelivery{done: true}
	case sendError.MovedTo != "" && sendError.MovedTo != cmp.Or(s.movedTo, s.to.Chat):
		s.movedTo = sendError.MovedTo
	default:
		if delivery.failures == 0 {
			slog.Info("sending failed, and will be tried again", "to", chatKey(s.to), "error", s.wordsOf(failure))
		}
		delivery.failures++
		s.serviceRetryAt = time.Now().Add(sendError.RetryAfter)
		delivery.retryAt = time.Now().Add(backOffOf(s.to, sendError).After(delivery.failures))
	}
	return delivery
}
