package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// callTimeout is how long a worker waits for an answer.
const callTimeout = 10 * time.Second

// call ties the name of a worker's request to the types of its input and its answer.
type call[In, Out any] struct{ name string }

// reply has a Refusal when the daemon said no, and a Failure when another try may do better.
type reply[Out any] struct {
	Output  Out         `json:"output"`
	Refusal core.Phrase `json:"refusal,omitzero"`
	Failure string      `json:"failure,omitempty"`
}

// handler is the daemon's side of a call. host is the worker that made it.
type handler[In, Out any] func(ctx context.Context, host string, input In) (Out, error)

// ask makes the call from a worker. It fails with a core.Phrase if, and only if, the daemon refused.
func (c call[In, Out]) ask(
	ctx context.Context, conn *connection, host string, timeout time.Duration, input In,
) (Out, error) {
	var answer reply[Out]
	question, err := json.Marshal(input)
	if err != nil {
		return answer.Output, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	message, err := conn.RequestWithContext(ctx, callSubject(host, c.name), question)
	if err == nil {
		err = json.Unmarshal(message.Data, &answer)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("the daemon does not answer: %w", err)
	case !answer.Refusal.IsZero():
		err = answer.Refusal
	case answer.Failure != "":
		err = errors.New(answer.Failure)
	}
	return answer.Output, err
}

// serve answers calls in the session's group until ctx ends: several at once, or else one by one in the order in
// which they came.
func (c call[In, Out]) serve(ctx context.Context, s *session, concurrently bool, answer handler[In, Out]) error {
	calls, err := s.conn.SubscribeSync(callSubject(anyHost, c.name))
	if err != nil {
		return err
	}
	s.group.Go(func() error {
		for {
			message, err := calls.NextMsgWithContext(ctx)
			if err != nil {
				return err
			}
			if !concurrently {
				c.respond(ctx, message, answer)
				continue
			}
			s.group.Go(func() error {
				c.respond(ctx, message, answer)
				return nil
			})
		}
	})
	return nil
}

func (c call[In, Out]) respond(ctx context.Context, message *nats.Msg, answer handler[In, Out]) {
	host := hostOf(message.Subject)
	// The daemon may write anywhere, so it answers only to the caller's own subjects.
	if CheckName(host) != nil || !strings.HasPrefix(message.Reply, replyPrefix(host)+".") {
		return
	}
	var input In
	var result reply[Out]
	err := json.Unmarshal(message.Data, &input)
	if err == nil {
		result.Output, err = answer(ctx, host, input)
	}
	if err != nil && !errors.As(err, &result.Refusal) {
		result.Failure = err.Error()
	}
	if encoded, err := json.Marshal(result); err == nil {
		_ = message.Respond(encoded) // The caller tries again.
	}
}

func isRefusal(err error) bool { return errors.As(err, new(core.Phrase)) }

func inEnglish(err error) string { return locales.For(core.Preferences{}).Error(err) }
