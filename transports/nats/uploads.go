package nats

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// reservedIDs is how many packet ids are kept free below a start order that has uploads, for the pieces that it
// will have once they are read. It allows for 8 GiB.
const reservedIDs = 1 << 16

var errUploadChanged = core.Say("nats.upload_changed")

// putWithUploads stores a start order with the paths of its uploads in place of their content, which would take
// too long to read and store while the store's writer is held. It waits its turn in the outbox like any other
// packet, so it survives a crash and no later order overtakes it.
func (o *outbox) putWithUploads(tx *core.Tx, host string, order []byte, uploads []string) packetID {
	return o.add(tx, reservedIDs, packet{Host: host, Data: order, Uploads: uploads})
}

// publishWithUploads reads the files of a packet that putWithUploads stored, and publishes the whole order in
// pieces. The last piece has the stored packet's id. Another try gives the same pieces the same ids, and the worker
// skips those that it has. If a file has changed since the first try, the run fails, because the worker would join
// pieces of both versions.
func (o *outbox) publishWithUploads(ctx context.Context, conn *connection, stored packet) error {
	var order core.Order
	if err := json.Unmarshal(stored.Data, &order); err != nil {
		return err
	}
	data, err := encodeWithUploads(order, stored.Uploads)
	if err != nil {
		return o.failStart(order.Run, stored.ID, err)
	}
	checksum := sha256.Sum256(data)
	if stored.Checksum == nil {
		stored.Checksum = checksum[:]
		if err := o.store.Update(func(tx *core.Tx) error {
			packetTable(tx).Put(stored)
			return nil
		}); err != nil {
			return err
		}
	}
	if !bytes.Equal(stored.Checksum, checksum[:]) {
		return o.failStart(order.Run, stored.ID, errUploadChanged)
	}
	pieces := split(stored.Host, data)
	for i, piece := range pieces {
		piece.ID = stored.ID - packetID(len(pieces)-1-i)
		if piece.ID <= packetID(o.sent.Load()) {
			continue
		}
		if err := o.publish(ctx, conn, []packet{piece}); err != nil {
			return err
		}
		if piece.More {
			// After a lost connection, the next one goes on from here.
			o.sent.Store(uint64(piece.ID))
		}
	}
	return nil
}

func encodeWithUploads(order core.Order, uploads []string) ([]byte, error) {
	files, err := runner.ReadUploads(uploads, order.Start.Brief)
	if err != nil {
		return nil, err
	}
	order.Start.Files = files
	data, err := json.Marshal(order)
	if err != nil {
		return nil, err
	}
	if (len(data)-1)/pieceBytes >= reservedIDs {
		return nil, fmt.Errorf("an order of %d bytes is too long to send", len(data))
	}
	return data, nil
}

// failStart fails the run of a start order that cannot be sent, unless that order has been withdrawn or claimed
// meanwhile.
func (f *Fleet) failStart(run core.RunID, order packetID, cause error) error {
	reason, isPhrase := errors.AsType[core.Phrase](cause)
	if !isPhrase {
		reason = core.Say("fail.start").Because(cause)
	}
	return f.engine.Transact(func(tx *txn.Tx) error {
		if offer, _ := offerTable(tx.Tx).Get(run); offer.Order == order && offer.Claimant == "" {
			offerTable(tx.Tx).Delete(run)
			squad.FailUnsent(tx, run, reason)
		}
		return nil
	})
}
