package control

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

var (
	// ErrNoDaemon means that nothing listens on the socket, so nothing was done.
	ErrNoDaemon = core.Say("control.no_daemon")
	// ErrLost means that the daemon went away during a call, which may or may not have been done.
	ErrLost = core.Say("control.lost")
)

// callTimeout is how long Call waits for the daemon's answer.
const callTimeout = time.Minute

// Client calls a daemon. It holds no connection between calls, and is safe for concurrent use.
// What the owner can put right comes back as a core.Phrase.
type Client struct {
	socket    string
	assistant bool
	language  atomic.Pointer[string]
}

// NewClient acts as the command line.
func NewClient(socket string) *Client { return &Client{socket: socket} }

// NewAssistantClient acts as the owner's assistant, which cannot answer requests or grant anything.
func NewAssistantClient(socket string) *Client { return &Client{socket: socket, assistant: true} }

// Language is the one that was in force at the last call, or empty before any.
func (c *Client) Language() string {
	if language := c.language.Load(); language != nil {
		return *language
	}
	return ""
}

// Call has the daemon carry out an operation, and waits at most callTimeout for its record.
func Call[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], input In) (Out, error) {
	timedOut := core.Say("control.no_answer").WithDuration("Wait", callTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, timedOut)
	defer cancel()
	return CallLong(ctx, c, op, input, nil)
}

// CallLong is Call for an operation that may take any time. The mail that it delivers goes to write,
// which is nil for an operation that delivers none.
func CallLong[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], input In, write WriteMail) (Out, error) {
	return roundTrip[Out](ctx, c, op.Name(), input, write)
}

func roundTrip[Out, In any](
	ctx context.Context, c *Client, operation string, input In, write WriteMail,
) (output Out, err error) {
	encoded, err := json.Marshal(input)
	if err != nil {
		return output, err
	}
	last, err := c.exchange(ctx, request{Operation: operation, Input: encoded, Assistant: c.assistant}, write)
	if err != nil {
		return output, err
	}
	if last.Language != "" {
		c.language.Store(&last.Language)
	}
	if err := last.err(); err != nil {
		return output, err
	}
	return output, json.Unmarshal(last.Output, &output)
}

func (c *Client) exchange(ctx context.Context, opening request, write WriteMail) (reply, error) {
	if len(opening.Input) > maxRequestBytes-1024 {
		return reply{}, core.Say("control.too_big").Counting(maxRequestBytes >> 20)
	}
	server, err := c.dial(ctx)
	if err != nil {
		return reply{}, err
	}
	defer server.Close()
	// When ctx ends, only reading is interrupted, so that the receipt for mail already written is still sent.
	defer context.AfterFunc(ctx, func() { _ = server.SetReadDeadline(time.Now()) })()

	// Sending fails if the server has closed the connection. The reply that it sent before closing says why.
	_ = server.send(opening)
	for {
		var next reply
		if server.receive(&next) != nil {
			if ctx.Err() != nil {
				return next, context.Cause(ctx)
			}
			return next, ErrLost
		}
		if len(next.Mail) == 0 {
			return next, nil
		}
		written, err := write(next.Mail)
		_ = server.send(receipt{Written: written})
		if err != nil {
			// Wait for the final reply, which the server sends once the queue is free for another reader.
			_ = server.SetReadDeadline(time.Now().Add(gracePeriod))
			_ = server.receive(&next)
			return next, err
		}
	}
}

func (c *Client) dial(ctx context.Context) (*link, error) {
	if !isAbstract(c.socket) {
		if err := checkOwner(filepath.Dir(c.socket)); errors.Is(err, fs.ErrNotExist) {
			return nil, ErrNoDaemon
		} else if err != nil {
			return nil, err
		}
	}
	connection, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
	switch {
	case err == nil && isAbstract(c.socket) && peerOf(connection) == 0:
		connection.Close()
	case err == nil:
		return newLink(connection, math.MaxInt64), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	}
	return nil, ErrNoDaemon
}
