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
	// pieceBytes keeps a JetStream message well under a server's default limit of 1 MiB, and keeps a long
	// message from holding up heartbeats on a slow line.
	pieceBytes = 128 << 10
	// batchLength bounds the packets in one JetStream message.
	batchLength    = 200
	publishTimeout = time.Minute
)

// outbox holds packets in the store until JetStream has them.
type outbox struct {
	store  core.Store
	origin string
	// subject is where a host's packets go.
	subject func(host string) string
	more    core.Waker
	// pendingMail counts the mail messages that wait.
	pendingMail atomic.Int64
	// sent is the last id that JetStream has. Listing from there spares the store a scan over deleted records.
	sent atomic.Uint64
	// failStart is told of a start order whose uploads cannot be read or have changed, which is then dropped. It is
	// nil on a worker, which sends no orders.
	failStart func(run core.RunID, order packetID, cause error) error
}

func openOutbox(store core.Store, subject func(string) string) (*outbox, error) {
	o := &outbox{store: store, subject: subject, more: core.NewWaker()}
	waiting, err := core.Read(store, func(tx *core.Tx) []packet { return slices.Collect(packetTable(tx).All()) })
	if err != nil {
		return nil, err
	}
	o.pendingMail.Store(countMail(waiting))
	return o, store.Update(func(tx *core.Tx) error {
		state := outboxCell(tx).Get()
		if state.Origin == "" {
			state.Origin = rand.Text()
			outboxCell(tx).Put(state)
		}
		o.origin = state.Origin
		return nil
	})
}

// put stores an encoded message, and returns the id that the receiver will know it by.
func (o *outbox) put(tx *core.Tx, host string, data []byte, isMail bool) packetID {
	pieces := split(host, data)
	pieces[len(pieces)-1].Mail = isMail
	return o.add(tx, 0, pieces...)
}

// split cuts a message, which must not be empty, into packets that have no ids yet.
func split(host string, data []byte) (pieces []packet) {
	for chunk := range slices.Chunk(data, pieceBytes) {
		pieces = append(pieces, packet{Host: host, Data: chunk, Piece: len(pieces), More: true})
	}
	pieces[len(pieces)-1].More = false
	return pieces
}

// add numbers and stores packets, after leaving a gap of unused ids. It returns the id of the last.
func (o *outbox) add(tx *core.Tx, gap packetID, packets ...packet) packetID {
	state := outboxCell(tx).Get()
	// Ids follow the clock, so that a store restored from a backup repeats none.
	state.Last = max(state.Last, packetID(time.Now().UnixMicro())) + gap
	for _, p := range packets {
		state.Last++
		p.ID = state.Last
		packetTable(tx).Put(p)
		if p.Mail {
			state.LastMail = p.ID
			tx.OnCommit(func() { o.pendingMail.Add(1) })
		}
	}
	outboxCell(tx).Put(state)
	tx.OnCommit(o.more.Wake)
	return state.Last
}

// publishLoop publishes packets as they are stored, until ctx ends or publishing fails.
func (o *outbox) publishLoop(ctx context.Context, conn *connection) error {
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
		if len(next[0].Uploads) > 0 {
			err = o.publishWithUploads(ctx, conn, next[0])
		} else {
			err = o.publish(ctx, conn, next)
		}
		if err != nil {
			return err
		}
		if err := o.store.Update(func(tx *core.Tx) error {
			for _, p := range next {
				packetTable(tx).Delete(p.ID)
			}
			return nil
		}); err != nil {
			return err
		}
		o.sent.Store(uint64(next[len(next)-1].ID))
		o.pendingMail.Add(-countMail(next))
	}
}

func (o *outbox) waiting(tx *core.Tx) iter.Seq[packet] {
	return packetTable(tx).After(packetID(o.sent.Load()))
}

func (o *outbox) isEmpty(tx *core.Tx) bool {
	_, found := core.First(o.waiting(tx))
	return !found
}

// nextBatch is the oldest packets that fit one JetStream message to one host. A packet with uploads goes alone.
func (o *outbox) nextBatch(tx *core.Tx) (next []packet) {
	size := 0
	for p := range o.waiting(tx) {
		if len(next) > 0 && (p.Host != next[0].Host || len(p.Uploads) > 0) {
			break
		}
		next = append(next, p)
		size += len(p.Data)
		if size >= pieceBytes || len(next) == batchLength || len(p.Uploads) > 0 {
			break
		}
	}
	return next
}

func (o *outbox) publish(ctx context.Context, conn *connection, packets []packet) error {
	subject := o.subject(packets[0].Host)
	data, err := json.Marshal(batch{Subject: subject, Origin: o.origin, Packets: packets})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	_, err = conn.streams.Publish(ctx, subject, data)
	return err
}

func countMail(packets []packet) (count int64) {
	for _, p := range packets {
		if p.Mail {
			count++
		}
	}
	return count
}
