package discord

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

const (
	// historyPage is the most messages that one call lists.
	historyPage = 100
	// historyAge is how far back missed messages are looked for. It is less than the time for which the receiver
	// recognises a repeat.
	historyAge = 24 * time.Hour
	// clockTolerance is how far this machine's clock may be ahead of Discord's.
	clockTolerance = 5 * time.Second
)

var errCatchUp = errors.New("a new connection was asked for")

// CatchUp resumes the session on a new connection, which replays all that was missed. If Discord no longer has the
// session, it reads the owners' direct messages. Slash commands and taps from that time are lost: Discord keeps
// none, and shows the sender that they failed.
func (t *Transport) CatchUp(ctx context.Context) error { return t.catchUps.Ask(ctx) }

// noteCatchUp prepares the next connection for a new call of CatchUp, if there is one.
func (s *listener) noteCatchUp() {
	if call, _ := s.catchUps.Latest(); call != s.catchUp {
		// The network may be back only now, so the pauses between tries begin short again.
		s.catchUp, s.failures = call, 0
		s.api.client.CloseIdleConnections()
	}
}

// answerCatchUps runs for as long as a connection is ready. It answers the calls from before the handshake, and ends
// the connection at a later one.
func (c *connection) answerCatchUps(call int) {
	ctx, cancel := c.catchUps.UntilAfter(c.alive, call)
	defer cancel()
	for failures := 1; ctx.Err() == nil; failures++ {
		err := c.readMissedMessages(ctx)
		c.startKeepingWarm()
		if err == nil {
			c.catchUps.Answer(call)
			break
		}
		pause := core.Backoff{First: firstRetry, Longest: time.Minute}.After(failures)
		if refused, ok := errors.AsType[*apiError](err); ok && refused.RetryAfter > 0 {
			pause = refused.retryAfter()
		}
		remote.Pause(ctx, c.clock, pause)
	}
	<-ctx.Done()
	c.end(errCatchUp)
}

// readMissedMessages hands over what the owners wrote to the bot while it had no session.
func (s *listener) readMissedMessages(ctx context.Context) error {
	if s.missedSince.IsZero() {
		return nil
	}
	owners, err := s.owners()
	var inputs []core.Input
	for _, owner := range owners {
		missed, historyErr := s.unansweredFrom(ctx, owner)
		if isFinalRefusal(historyErr) {
			slog.Info("an owner has no direct messages that the bot can read", "user", owner, "error", historyErr)
			continue
		}
		inputs, err = append(inputs, missed...), errors.Join(err, historyErr)
	}
	slices.SortStableFunc(inputs, func(a, b core.Input) int { return a.At.Compare(b.At) })
	if err = errors.Join(err, hand(s.receiver, inputs...)); err == nil {
		s.missedSince = time.Time{}
	}
	return err
}

func isFinalRefusal(err error) bool {
	refused, ok := errors.AsType[*apiError](err)
	return ok && refused.Status < http.StatusInternalServerError && refused.Status != http.StatusTooManyRequests
}

// unansweredFrom lists an owner's direct messages, oldest first, since the bot last wrote there with a session.
// The earlier ones were read then, even if the store has since been replaced and no longer knows them.
func (s *listener) unansweredFrom(ctx context.Context, owner string) (inputs []core.Input, _ error) {
	channel, err := s.channelOf(ctx, core.Address{User: owner})
	if err != nil {
		return nil, err
	}
	query := url.Values{"limit": {strconv.Itoa(historyPage)}}
	for {
		var page []directMessage
		path := "channels/" + channel + "/messages?" + query.Encode()
		if err := s.api.do(ctx, call{method: http.MethodGet, path: path, into: &page}); err != nil {
			return nil, err
		}
		for _, message := range page {
			isBots := message.Author != nil && message.Author.Bot
			if isBots && s.missedSince.Sub(message.Timestamp) > clockTolerance ||
				time.Since(message.Timestamp) > historyAge {
				page = nil
				break
			}
			inputs = append(inputs, s.inputsOf(message)...)
		}
		if len(page) < historyPage {
			slices.Reverse(inputs)
			return inputs, nil
		}
		query.Set("before", page[len(page)-1].ID)
	}
}
