package outbox

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/veglia-bot/veglia/core"
)

// claimMargin is the time that a sender has to use the tokens that it has claimed, once they are there.
const claimMargin = 500 * time.Millisecond

// chatLimiter is the token bucket that the topics of one chat share. It fills by elapsed time, so setting the clock
// does not affect it.
type chatLimiter struct {
	*rate.Limiter

	mu sync.Mutex
	// claims holds until when each topic needs the next tokens for something that is awaited.
	claims map[core.Address]time.Time
}

// limiterOf gives the limiter of an address's chat. The caller holds mu.
func (s *session) limiterOf(to core.Address, service backend) *chatLimiter {
	if s.limiters[chatKey(to)] == nil {
		limit := service.RateLimit(to)
		s.limiters[chatKey(to)] = &chatLimiter{
			Limiter: rate.NewLimiter(rate.Every(limit.Every), max(limit.Burst, 1)),
			claims:  map[core.Address]time.Time{},
		}
	}
	return s.limiters[chatKey(to)]
}

func (l *chatLimiter) claim(by core.Address, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.claims[by] = until
}

// claimedByOthers is when the last claim of any other topic ends.
func (l *chatLimiter) claimedByOthers(than core.Address) (until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for by, end := range l.claims {
		if by != than && end.After(until) {
			until = end
		}
	}
	return until
}

// hasTokens reports whether the bucket holds so many tokens, or is full.
func (c *choice) hasTokens(wanted int) bool { return c.isDue(c.tokensAt(wanted)) }

// claimTokens is hasTokens for a call that is otherwise ready. While the sender has something that is awaited, it
// also keeps the backlogs of the chat's other topics from taking the tokens first.
func (c *choice) claimTokens(wanted int) bool {
	at := c.tokensAt(wanted)
	if c.isDue(at) {
		return true
	}
	for p := range priorityCount {
		if p.isAwaited() && c.isOpen(p) {
			c.limiter.claim(c.to, at.Add(claimMargin))
		}
	}
	return false
}

func (c *choice) tokensAt(wanted int) time.Time {
	missing := float64(min(wanted, c.limiter.Burst())) - c.limiter.TokensAt(c.now)
	if c.limiter.Limit() == rate.Inf || missing <= 0 {
		return c.now
	}
	const againstRounding = time.Microsecond
	return c.now.Add(time.Duration(missing/float64(c.limiter.Limit())*float64(time.Second)) + againstRounding)
}
