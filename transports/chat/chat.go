// Package chat is what an owner can do in a chat: every command and button, written once for all
// services. Each input is stored, acted on once through core/api, and answered through the outbox.
package chat

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/internal/lastdiff"
)

// Parts is what a Chat works with.
type Parts struct {
	API      *api.Service
	Troubles *trouble.Tracker
	// Store is for the inbox, the outbox, who is an owner, and the cards. All else is asked of API.
	Store      core.Store
	Outbox     *outbox.Outbox
	Live       *config.Live
	Clock      core.Clock
	Transports []core.Transport
}

// Chat receives and handles the owners' inputs from every transport.
type Chat struct {
	Parts
	// menu has the commands, in the groups that /help shows. buttons has the handler of each verb.
	menu    [][]command
	buttons map[core.Verb]handler

	// resumed is closed once Run has started the inputs that a restart left unfinished.
	resumed chan struct{}
	// advanced gets the name of a transport, if there is room, when its inputs arrive or one has been acted on.
	advanced chan string

	// background counts the goroutines that Run must wait for.
	background sync.WaitGroup
	lastDiff   lastdiff.Cache

	// mu guards the fields below. It is held from storing inputs until starting them, which keeps their order.
	mu sync.Mutex
	// lastPauseChange is closed when the latest input that pauses or resumes no longer blocks later inputs.
	// lastOther is the same for all other inputs.
	lastPauseChange, lastOther <-chan struct{}
	nextPrune                  time.Time
	unstored                   unstoredInputs
}

// New makes a chat that does nothing until Run.
func New(parts Parts) *Chat {
	free := make(chan struct{})
	close(free)
	menu, buttons := collectTopics()
	return &Chat{
		Parts: parts, menu: menu, buttons: buttons, lastPauseChange: free, lastOther: free,
		resumed: make(chan struct{}), advanced: make(chan string, len(parts.Transports)), unstored: newUnstoredInputs(),
	}
}

// NewRenderer renders notices for the outbox.
func NewRenderer(live *config.Live, clock core.Clock) core.Renderer {
	return cards.Renderer{Live: live, Clock: clock}
}

// Run handles the inputs that a restart left unfinished, and then listens until ctx ends.
func (c *Chat) Run(ctx context.Context) {
	c.resumeUnfinished(ctx)
	close(c.resumed)
	var listeners sync.WaitGroup
	for _, transport := range c.Transports {
		listeners.Go(func() { transport.Listen(ctx, &receiver{Chat: c, ctx: ctx, transport: transport}) })
	}
	listeners.Wait()
	c.background.Wait()
	for _, transport := range c.Transports {
		c.Troubles.Clear(menuCondition(transport))
	}
}

func (c *Chat) resumeUnfinished(ctx context.Context) {
	entries, err := core.Read(c.Store, func(tx *core.Tx) []core.InboxEntry {
		return slices.SortedFunc(tx.Inbox().In(core.UnfinishedInputs), func(a, b core.InboxEntry) int {
			return cmp.Compare(a.Order, b.Order)
		})
	})
	if err != nil {
		c.Troubles.Record(core.Say("trouble.inbox_unread").Because(err))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range entries {
		for _, transport := range c.Transports {
			if transport.Name() == entry.Input.From.Service {
				c.start(newInteraction(ctx, c, transport, entry))
			}
		}
	}
}

// start handles an input in a goroutine of its own. An input that pauses or resumes waits only for earlier
// inputs of that kind, so that it keeps its order among them and nothing else delays it. Any other input waits
// for all earlier ones. The caller holds mu.
func (c *Chat) start(in *interaction) {
	released := make(chan struct{})
	earlier := []<-chan struct{}{c.lastPauseChange}
	if changesPause(in.Input) {
		c.lastPauseChange = released
	} else {
		earlier, c.lastOther = append(earlier, c.lastOther), released
	}
	in.release = sync.OnceFunc(func() {
		close(released)
		c.noteAdvance(in.transport)
	})
	c.background.Go(func() {
		for _, done := range earlier {
			<-done
		}
		in.process()
	})
}

// render builds a message from a snapshot of the store.
func (c *Chat) render(write func(*cards.Sheet)) (core.Message, error) {
	return core.Read(c.Store, func(tx *core.Tx) core.Message {
		sheet := cards.NewSheet(tx, c.Live, c.Clock)
		write(sheet)
		return sheet.Message
	})
}
