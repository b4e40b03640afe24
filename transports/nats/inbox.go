package nats

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
)

const (
	// redeliveryTime is how long JetStream waits before it gives a message again.
	redeliveryTime = 2 * time.Second
	pullTimeout    = time.Minute
)

// consumerConfig hands over one message at a time, which is what keeps the order.
func consumerConfig(host, subject string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: host, FilterSubject: subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: redeliveryTime, MaxAckPending: 1,
	}
}

// inbox takes one host's dispatches from a stream.
type inbox[Body any] struct {
	store   core.Store
	host    string
	subject string
	// handle is given each dispatch in order. It may be given one again after an error or a crash,
	// unless it has stored the bookmark.
	handle func(ctx context.Context, body Body, at cursor) error
}

func sourceOf(host, origin string) string { return host + "." + origin }

// receive returns when the server fails it. A message that cannot be acted on now comes again.
func (in inbox[Body]) receive(ctx context.Context, consumer jetstream.Consumer) error {
	for retry := (retrier{}); ctx.Err() == nil; {
		pull, cancel := context.WithTimeout(ctx, pullTimeout)
		message, err := consumer.Next(jetstream.FetchContext(pull))
		cancel()
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		if err != nil {
			return err
		}
		if err := in.handleBatch(ctx, message.Data()); err == nil {
			_ = message.Ack() // Without it the message comes again, and the bookmark skips it.
		} else if ctx.Err() == nil {
			retry.logFailure("a message from another machine has to wait", err)
			retry.wait(ctx, nil)
		}
	}
	return ctx.Err()
}

func (in inbox[Body]) handleBatch(ctx context.Context, data []byte) error {
	var arrived batch
	if json.Unmarshal(data, &arrived) != nil || arrived.Subject != in.subject {
		slog.Warn("dropped a message that is not Veglia's", "subject", in.subject)
		return nil
	}
	source := sourceOf(in.host, arrived.Origin)
	last, err := core.Read(in.store, func(tx *core.Tx) packetID { return readUpTo(tx, source) })
	if err != nil {
		return err
	}
	var done []packet
	for _, p := range arrived.Packets {
		if p.ID <= last {
			continue
		}
		if !p.More {
			if err = in.open(ctx, source, p); err != nil {
				break
			}
		} else if err = in.keep(source, p); err != nil {
			break
		}
		done = append(done, p)
	}
	return errors.Join(err, in.finish(source, done))
}

func readUpTo(tx *core.Tx, source string) packetID {
	position, _ := cursorTable(tx).Get(source)
	return position.Last
}

func (in inbox[Body]) keep(source string, piece packet) error {
	return in.store.Update(func(tx *core.Tx) error {
		pieceTable(tx, source).Put(piece)
		return nil
	})
}

// open acts on the dispatch that a piece ends.
func (in inbox[Body]) open(ctx context.Context, source string, last packet) error {
	var data []byte
	if last.Piece > 0 {
		if err := in.store.View(func(tx *core.Tx) error {
			for _, piece := range core.Page(pieceTable(tx, source).After(last.ID-packetID(last.Piece)-1), 0, last.Piece) {
				data = append(data, piece.Data...)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	var body Body
	if err := json.Unmarshal(append(data, last.Data...), &body); err != nil {
		slog.Error("dropped a dispatch that cannot be read", "subject", in.subject, "error", err)
		return nil
	}
	return in.handle(ctx, body, cursor{Source: source, Last: last.ID})
}

// finish moves the bookmark past what was acted on or kept, and forgets the pieces of what is whole.
func (in inbox[Body]) finish(source string, done []packet) error {
	if len(done) == 0 {
		return nil
	}
	return in.store.Update(func(tx *core.Tx) error {
		cursorTable(tx).Put(cursor{Source: source, Last: done[len(done)-1].ID})
		for _, p := range done {
			if p.Piece > 0 && !p.More {
				for piece := range pieceTable(tx, source).Before(p.ID) {
					pieceTable(tx, source).Delete(piece.ID)
				}
			}
		}
		return nil
	})
}
