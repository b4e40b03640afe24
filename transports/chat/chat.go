// Package chat is what an owner can do in a chat: every command and button, written once for all
// services. Each input is stored, acted on once through core/api, and answered through the outbox.
package chat

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// Parts is what a Chat works with.
type Parts struct {
	API *api.Service
	// Conditions is told whether each transport is connected.
	Conditions interface{ SetCondition(engine.Condition) }
	// Store is for the inbox and the cards. All else is asked of API.
	Store      core.Store
	Outbox     *outbox.Outbox
	Live       *config.Live
	Clock      core.Clock
	Transports []core.Transport
}

// Chat hears the owners on every transport.
type Chat struct {
	Parts
	// menu has the commands in the groups that /help shows, and buttons a handler for each verb.
	menu    [][]command
	buttons map[core.Verb]handler

	turns sync.WaitGroup
	// choosing holds each /ask whose job has been chosen and whose files are still on their way.
	choosing sync.Map

	// mu guards the fields below. Holding it from storing inputs to starting them keeps their order.
	mu sync.Mutex
	// lastBrake and lastOther are closed when the latest turn of their kind lets the next one go.
	lastBrake, lastOther <-chan struct{}
	nextSweep            time.Time
}

// New makes a chat that does nothing until Run.
func New(parts Parts) *Chat {
	free := make(chan struct{})
	close(free)
	menu, buttons := collectTopics()
	return &Chat{Parts: parts, menu: menu, buttons: buttons, lastBrake: free, lastOther: free}
}

// NewRenderer renders notices for the outbox.
func NewRenderer(live *config.Live, clock core.Clock) core.Renderer {
	return cards.Renderer{Live: live, Clock: clock}
}

// Run takes up the inputs that a restart left unfinished, then listens until ctx ends.
func (c *Chat) Run(ctx context.Context) {
	c.takeUpUnfinished(ctx)
	var listeners sync.WaitGroup
	for _, transport := range c.Transports {
		listeners.Go(func() { transport.Listen(ctx, &receiver{Chat: c, ctx: ctx, transport: transport}) })
	}
	listeners.Wait()
	c.turns.Wait()
}

func (c *Chat) takeUpUnfinished(ctx context.Context) {
	entries, err := core.Read(c.Store, func(tx *core.Tx) []core.InboxEntry {
		return slices.SortedFunc(tx.Inbox().In(core.UnfinishedInputs), func(a, b core.InboxEntry) int {
			return cmp.Compare(a.Order, b.Order)
		})
	})
	if err != nil {
		slog.Error("reading unfinished chat inputs", "error", err)
	}
	for _, entry := range entries {
		for _, transport := range c.Transports {
			if transport.Name() == entry.Input.From.Service {
				c.start(ctx, transport, entry)
			}
		}
	}
}

// start gives an input its turn. A brake waits only for the brakes before it, so that pausing and
// resuming keep their order. Anything else waits for all that came before it.
func (c *Chat) start(ctx context.Context, transport core.Transport, entry core.InboxEntry) {
	released := make(chan struct{})
	earlier := []<-chan struct{}{c.lastBrake}
	if isBrake(entry.Input) {
		c.lastBrake = released
	} else {
		earlier, c.lastOther = append(earlier, c.lastOther), released
	}
	t := newTurn(ctx, c, transport, entry, sync.OnceFunc(func() { close(released) }))
	c.turns.Go(func() {
		for _, turn := range earlier {
			<-turn
		}
		t.play()
	})
}

// draw writes a message from a snapshot of the store.
func (c *Chat) draw(write func(*cards.Sheet)) (core.Message, error) {
	return core.Read(c.Store, func(tx *core.Tx) core.Message {
		sheet := cards.NewSheet(tx, c.Live, c.Clock)
		write(sheet)
		return sheet.Message
	})
}
