package chat

import (
	"context"
	"log/slog"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// receiver is the chat as one transport sees it. It implements core.Receiver.
type receiver struct {
	*Chat
	ctx       context.Context
	transport core.Transport
	reminders reminders
	warnings  anonymousWarnings
}

// Receive implements core.Receiver.
func (r *receiver) Receive(inputs []core.Input) error {
	r.noteAdvance(r.transport)
	accepted, err := core.Read(r.Store, func(tx *core.Tx) []core.Input { return r.accepted(tx, inputs) })
	if err != nil {
		// The owner must be able to stop the runs even if the store cannot be read.
		accepted = slices.DeleteFunc(slices.Clone(inputs), func(input core.Input) bool {
			return !r.wasOwner(r.transport.Name(), input.Sender)
		})
	}
	if len(accepted) == 0 {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.Clock.Now()
	for _, input := range accepted {
		r.unstored.add(unstoredInput{transport: r.transport, entry: core.InboxEntry{Input: input, Received: now}})
	}
	if err := r.storeAndStart(r.ctx); err != nil {
		r.keepInMemory(r.ctx, err)
		return core.ErrKeptInMemory
	}
	r.pruneIfDue()
	return nil
}

// accepted filters inputs. It drops repeats, and keeps the inputs of owners and, while a pairing is open, as many
// of the strangers' codes as the pairing has tries left.
func (r *receiver) accepted(tx *core.Tx, inputs []core.Input) (accepted []core.Input) {
	owners, tries := r.Live.Owners(tx), 0
	if pairing := tx.Pairing().Get(); pairing.IsOpen(r.Clock.Now()) {
		tries = pairing.Tries
	}
	for _, input := range inputs {
		switch _, isRepeat := tx.Inbox().Get(input.ID); {
		case isRepeat:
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

// wasOwner is senderIsOwner for a store that cannot be read.
func (c *Chat) wasOwner(service string, sender core.Sender) bool {
	return isOwner(c.Live.Owners(c.Outbox.RememberedSettings()), service, sender)
}

// storeAndStart stores the inputs that are not stored yet, in their order, and starts handling them. The caller
// holds mu.
func (c *Chat) storeAndStart(ctx context.Context) error {
	// A transaction has a size limit, and a service may deliver a hundred long messages at once.
	const batchSize = 20
	for len(c.unstored.inputs) > 0 {
		batch := c.unstored.inputs[:min(len(c.unstored.inputs), batchSize)]
		var fresh []*interaction
		if err := c.Store.Update(func(tx *core.Tx) error {
			for _, one := range batch {
				isNew := tx.AddInput(one.entry.Input, one.entry.Received)
				if one.entry.Done {
					tx.MarkDone(one.entry.Input.ID)
				} else if isNew {
					fresh = append(fresh, newInteraction(ctx, c, one.transport, one.entry))
				}
			}
			return nil
		}); err != nil {
			return err
		}
		c.unstored.inputs = slices.Delete(c.unstored.inputs, 0, len(batch))
		for _, in := range fresh {
			c.start(in)
		}
	}
	return nil
}

// Unreadable implements core.Receiver.
func (r *receiver) Unreadable(sender string, cause error) {
	owner, err := r.senderIsOwner(r.transport.Name(), core.Sender{ID: sender})
	if sender != "" && !owner && err == nil {
		slog.Info("skipped a stranger's input that could not be read", "chat", r.transport.Name(), "error", cause)
		return
	}
	r.Troubles.Record(core.Say("trouble.input_unreadable").With("Chat", r.transport.Name()).Because(cause))
}
