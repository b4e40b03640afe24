package nats

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

const (
	// redeliveryTime is how long JetStream waits before it gives a message again.
	redeliveryTime = 2 * time.Second
	pullTimeout    = time.Minute
)

// consumerConfig hands over one JetStream message at a time, which is what keeps the order.
func consumerConfig(host, subject string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: host, FilterSubject: subject,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: redeliveryTime, MaxAckPending: 1,
	}
}

// inbox takes one host's packets from a stream, and puts their messages together.
type inbox[Body any] struct {
	store    core.Store
	troubles *trouble.Tracker
	host     string
	subject  string
	// handle is given each message in order. It may be given one again after an error or a crash, unless it has
	// stored the cursor itself.
	handle func(ctx context.Context, body Body, at cursor) error
}

func sourceOf(host, origin string) string { return host + "." + origin }

// receive handles messages until ctx ends or the server fails. One that cannot be handled now is delivered
// again.
func (in inbox[Body]) receive(ctx context.Context, consumer jetstream.Consumer) error {
	stuck := trouble.Condition{
		Name: in.subject, Trouble: core.Say("nats.message_waits").With("Host", in.host), Grace: trouble.HitchGrace,
	}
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
		err = in.handleBatch(ctx, message.Data())
		if err != nil && ctx.Err() != nil {
			break
		}
		in.troubles.Check(stuck, err)
		if err != nil {
			retry.wait(ctx, nil)
			continue
		}
		retry = retrier{}
		_ = message.Ack() // Without it the message comes again, and the cursor skips it.
	}
	return ctx.Err()
}

func (in inbox[Body]) handleBatch(ctx context.Context, data []byte) error {
	var arrived batch
	if json.Unmarshal(data, &arrived) != nil || arrived.Subject != in.subject {
		in.troubles.Record(core.Say("nats.message_foreign").With("Host", in.host))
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
		if p.More {
			err = in.storePiece(source, p)
		} else {
			err = in.handleMessage(ctx, source, p)
		}
		if err != nil {
			break
		}
		done = append(done, p)
	}
	return errors.Join(err, in.advance(source, done))
}

func readUpTo(tx *core.Tx, source string) packetID {
	position, _ := cursorTable(tx).Get(source)
	return position.Last
}

func (in inbox[Body]) storePiece(source string, piece packet) error {
	return in.store.Update(func(tx *core.Tx) error {
		pieceTable(tx, source).Put(piece)
		return nil
	})
}

// handleMessage joins a message's last piece to those stored before it, and handles the whole.
func (in inbox[Body]) handleMessage(ctx context.Context, source string, last packet) error {
	var data []byte
	if last.Piece > 0 {
		if err := in.store.View(func(tx *core.Tx) error {
			first := last.ID - packetID(last.Piece)
			for _, piece := range core.Page(pieceTable(tx, source).After(first-1), 0, last.Piece) {
				data = append(data, piece.Data...)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	var body Body
	if err := json.Unmarshal(append(data, last.Data...), &body); err != nil {
		in.troubles.Record(core.Say("nats.message_unreadable").With("Host", in.host).Because(err))
		return nil
	}
	return in.handle(ctx, body, cursor{Source: source, Last: last.ID})
}

// advance moves the cursor past the packets that were handled or stored, and deletes the pieces of the messages
// that are complete.
func (in inbox[Body]) advance(source string, done []packet) error {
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
