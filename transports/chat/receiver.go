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
	heard, err := core.Read(r.Store, func(tx *core.Tx) []core.Input { return r.heard(tx, inputs) })
	if err != nil || len(heard) == 0 {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// One transaction holds only so much, and a service may hand over a hundred long messages.
	const batchSize = 20
	for batch := range slices.Chunk(heard, batchSize) {
		if err := r.admit(batch); err != nil {
			r.stopWithoutStore(heard)
			return err
		}
	}
	r.sweepIfDue()
	return nil
}

// heard keeps the owners' inputs, and as many strangers' codes as the open pairing has tries.
func (r *receiver) heard(tx *core.Tx, inputs []core.Input) (heard []core.Input) {
	owners, tries := r.Live.Owners(tx), 0
	if pairing := tx.Pairing().Get(); pairing.IsOpen(r.Clock.Now()) {
		tries = pairing.Tries
	}
	for _, input := range inputs {
		switch {
		case isOwner(owners, r.transport.Name(), input.Sender):
			heard = append(heard, input)
		case tries > 0 && offersCode(input):
			heard, tries = append(heard, input), tries-1
		}
	}
	return heard
}

// isOwner goes by the sender, never by the chat. Whoever is at the daemon's terminal is an owner.
func isOwner(owners []core.Owner, channel string, sender core.Sender) bool {
	return channel == core.Console || slices.ContainsFunc(owners, func(owner core.Owner) bool {
		return owner.Service == channel && owner.User == sender.ID
	})
}

func (c *Chat) hears(channel string, sender core.Sender) (bool, error) {
	owners, err := core.Read(c.Store, c.Live.Owners)
	return err == nil && isOwner(owners, channel, sender), err
}

// admit stores the inputs that are not repeats, and starts their turns.
func (r *receiver) admit(inputs []core.Input) error {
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
		// Of a stranger, only a pairing code gets this far.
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
	// inputMemory is well past the day for which Telegram may repeat an input.
	inputMemory = 72 * time.Hour
	sweepEvery  = time.Hour
	sweepBatch  = 1000
)

// sweepIfDue forgets old inputs, and the ticks of settled questions. It is called only when an
// input has come, so that an idle chat costs nothing.
func (c *Chat) sweepIfDue() {
	now := c.Clock.Now()
	if now.Before(c.nextSweep) {
		return
	}
	c.nextSweep = now.Add(sweepEvery)
	after := c.lastOther
	c.turns.Go(func() {
		<-after
		if err := c.sweep(now.Add(-inputMemory)); err != nil {
			slog.Error("forgetting old chat inputs", "error", err)
		}
	})
}

func (c *Chat) sweep(before time.Time) error {
	var old []core.InputID
	err := c.Store.View(func(tx *core.Tx) error {
		for entry := range tx.Inbox().All() {
			if entry.Received.Before(before) && len(old) < sweepBatch {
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
