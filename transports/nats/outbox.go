package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// pieceBytes keeps a message well under a server's default limit of 1 MiB, and keeps a long
	// one from holding up heartbeats on a slow line.
	pieceBytes = 128 << 10
	// batchLength bounds the dispatches of one message.
	batchLength = 200
	publishTime = time.Minute
)

// outbox holds dispatches until JetStream has them.
type outbox struct {
	store  core.Store
	origin string
	// subject is where a host's dispatches go.
	subject func(host string) string
	more    core.Waker
	// letters counts those that wait.
	letters atomic.Int64
	// sent is the last id that JetStream has. It spares the store from looking through what is deleted.
	sent atomic.Uint64
}

func openOutbox(store core.Store, subject func(string) string) (*outbox, error) {
	o := &outbox{store: store, subject: subject, more: core.NewWaker()}
	return o, store.Update(func(tx *core.Tx) error {
		sender := tx.Dispatcher().Get()
		if sender.Origin == "" {
			sender.Origin = rand.Text()
			tx.Dispatcher().Put(sender)
		}
		o.origin = sender.Origin
		o.letters.Store(countLetters(slices.Collect(tx.Dispatches().All())))
		return nil
	})
}

func (o *outbox) order(tx *core.Tx, host string, order core.Order) (core.DispatchID, error) {
	data, err := json.Marshal(order)
	return o.put(tx, host, data, false), err
}

func (o *outbox) tell(tx *core.Tx, host string, item news) error {
	data, err := json.Marshal(item)
	o.put(tx, host, data, item.Letter != nil)
	return err
}

// put returns the id of the last piece, by which the receiver knows the whole.
func (o *outbox) put(tx *core.Tx, host string, data []byte, isLetter bool) core.DispatchID {
	sender := tx.Dispatcher().Get()
	// Ids follow the clock, so that a store restored from a backup repeats none.
	sender.Last = max(sender.Last, core.DispatchID(time.Now().UnixMicro()))
	pieces := slices.Collect(slices.Chunk(data, pieceBytes))
	for i, piece := range pieces {
		sender.Last++
		more := i < len(pieces)-1
		tx.Dispatches().Put(core.Dispatch{ID: sender.Last, Host: host, Data: piece, Piece: i, More: more, Letter: isLetter && !more})
	}
	if isLetter {
		sender.LastLetter = sender.Last
		tx.OnCommit(func() { o.letters.Add(1) })
	}
	tx.Dispatcher().Put(sender)
	tx.OnCommit(o.more.Wake)
	return sender.Last
}

// pump publishes dispatches as they come, until it fails.
func (o *outbox) pump(ctx context.Context, conn *connection) error {
	for {
		if err := o.flush(ctx, conn); err != nil {
			return err
		}
		select {
		case <-o.more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (o *outbox) flush(ctx context.Context, conn *connection) error {
	for {
		next, err := core.Read(o.store, o.nextBatch)
		if err != nil || len(next) == 0 {
			return err
		}
		if err := o.publish(ctx, conn, next); err != nil {
			return err
		}
		if err := o.store.Update(func(tx *core.Tx) error {
			for _, dispatch := range next {
				tx.Dispatches().Delete(dispatch.ID)
			}
			return nil
		}); err != nil {
			return err
		}
		o.sent.Store(uint64(next[len(next)-1].ID))
		o.letters.Add(-countLetters(next))
	}
}

func (o *outbox) waiting(tx *core.Tx) iter.Seq[core.Dispatch] {
	return tx.Dispatches().After(core.DispatchID(o.sent.Load()))
}

func (o *outbox) isEmpty(tx *core.Tx) bool {
	_, found := core.First(o.waiting(tx))
	return !found
}

func (o *outbox) nextBatch(tx *core.Tx) (next []core.Dispatch) {
	size := 0
	for dispatch := range o.waiting(tx) {
		if size >= pieceBytes || len(next) == batchLength || len(next) > 0 && dispatch.Host != next[0].Host {
			break
		}
		next, size = append(next, dispatch), size+len(dispatch.Data)
	}
	return next
}

func (o *outbox) publish(ctx context.Context, conn *connection, dispatches []core.Dispatch) error {
	subject := o.subject(dispatches[0].Host)
	data, err := json.Marshal(batch{Subject: subject, Origin: o.origin, Dispatches: dispatches})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishTime)
	defer cancel()
	_, err = conn.streams.Publish(ctx, subject, data)
	return err
}

func countLetters(dispatches []core.Dispatch) (count int64) {
	for _, dispatch := range dispatches {
		if dispatch.Letter {
			count++
		}
	}
	return count
}
