package chat

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// receiver is the chat as one transport sees it. It implements core.Receiver.
type receiver struct {
	*Chat
	ctx       context.Context
	transport core.Transport
	reminders reminders
}

// Receive implements core.Receiver.
func (r *receiver) Receive(inputs []core.Input) error {
	accepted, err := core.Read(r.Store, func(tx *core.Tx) []core.Input { return r.accepted(tx, inputs) })
	if err != nil || len(accepted) == 0 {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A transaction has a size limit, and a service may deliver a hundred long messages at once.
	const batchSize = 20
	for batch := range slices.Chunk(accepted, batchSize) {
		if err := r.storeAndStart(batch); err != nil {
			r.stopWithoutStore(accepted)
			return err
		}
	}
	r.pruneIfDue()
	return nil
}

// accepted filters inputs. It keeps those of owners and, while a pairing is open, as many of the strangers'
// codes as the pairing has tries left.
func (r *receiver) accepted(tx *core.Tx, inputs []core.Input) (accepted []core.Input) {
	owners, tries := r.Live.Owners(tx), 0
	if pairing := tx.Pairing().Get(); pairing.IsOpen(r.Clock.Now()) {
		tries = pairing.Tries
	}
	for _, input := range inputs {
		switch {
		case isOwner(owners, r.transport.Name(), input.Sender):
			accepted = append(accepted, input)
		case tries > 0 && offersCode(input):
			accepted, tries = append(accepted, input), tries-1
		}
	}
	return accepted
}

// isOwner goes by the sender, never by the chat. Whoever is at the daemon's terminal is an owner.
func isOwner(owners []core.Owner, service string, sender core.Sender) bool {
	return service == core.Console || slices.ContainsFunc(owners, func(owner core.Owner) bool {
		return owner.Service == service && owner.User == sender.ID
	})
}

func (c *Chat) senderIsOwner(service string, sender core.Sender) (bool, error) {
	owners, err := core.Read(c.Store, c.Live.Owners)
	return err == nil && isOwner(owners, service, sender), err
}

// storeAndStart stores the inputs that are not repeats, and starts handling them.
func (r *receiver) storeAndStart(inputs []core.Input) error {
	var fresh []core.InboxEntry
	err := r.Store.Update(func(tx *core.Tx) error {
		now := r.Clock.Now()
		for _, input := range inputs {
			if tx.AddInput(input, now) {
				fresh = append(fresh, core.InboxEntry{Input: input, Received: now})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, entry := range fresh {
		r.start(r.ctx, r.transport, entry)
	}
	return nil
}

// stopWithoutStore keeps /stopall working when nothing can be written, as on a full disk.
func (r *receiver) stopWithoutStore(inputs []core.Input) {
	for _, input := range inputs {
		// The sender is an owner, since the only accepted input from anyone else is a pairing code.
		if input.Command == "stopall" {
			// No answer could be stored either, so the call does not wait for the processes to go.
			ctx, skipWait := context.WithCancel(r.ctx)
			skipWait()
			caller := api.Caller{Role: api.AsOwner, Actor: actorOf(input)}
			if _, err := api.StopAll.Call(ctx, r.API, caller, api.None{}); err != nil {
				slog.Error("stopping everything without the store", "error", err)
			}
			return
		}
	}
}

const (
	// inputRetention is how long an input is kept to recognise a repeat. A service may repeat one for up to a
	// day.
	inputRetention = 72 * time.Hour
	pruneEvery     = time.Hour
	pruneBatch     = 1000
)

// pruneIfDue deletes old inputs, and the ticks of settled questions. It is called only when an input arrives,
// so that an idle chat does no work.
func (c *Chat) pruneIfDue() {
	now := c.Clock.Now()
	if now.Before(c.nextPrune) {
		return
	}
	c.nextPrune = now.Add(pruneEvery)
	after := c.lastOther
	c.background.Go(func() {
		<-after
		if err := c.prune(now.Add(-inputRetention)); err != nil {
			slog.Error("deleting old chat inputs", "error", err)
		}
	})
}

func (c *Chat) prune(before time.Time) error {
	var old []core.InputID
	err := c.Store.View(func(tx *core.Tx) error {
		for entry := range tx.Inbox().All() {
			if entry.Received.Before(before) && len(old) < pruneBatch {
				old = append(old, entry.Input.ID)
			}
		}
		return nil
	})
	if err != nil || len(old) == 0 {
		return err
	}
	return c.Store.Update(func(tx *core.Tx) error {
		for _, id := range old {
			tx.Inbox().Delete(id)
		}
		for ticks := range cards.TickTable.In(tx).All() {
			if request, found := tx.Requests().Get(ticks.Request); !found || !request.IsOpen() {
				cards.TickTable.In(tx).Delete(ticks.Request)
			}
		}
		return nil
	})
}
