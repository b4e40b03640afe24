package daemon

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/chat"
)

// channels runs the chats and the notifiers, and starts them afresh when their set-up changes.
type channels struct {
	*Daemon
	console core.Transport
	chats   atomic.Pointer[[]core.Transport]
	// reloaded has the set-up compared with the config.
	reloaded core.Waker
}

func newChannels(d *Daemon, console core.Transport) *channels {
	c := &channels{Daemon: d, console: console, reloaded: core.NewWaker()}
	c.connect(d.live.Current())
	return c
}

// transports are the chats in use now.
func (c *channels) transports() []core.Transport { return *c.chats.Load() }

func (c *channels) connect(cfg *config.Config) {
	var chats []core.Transport
	for _, section := range cfg.Chats {
		chats = append(chats, cfg.Types().Chat(section.Service).New(section, c.Store, c.clock))
	}
	if len(chats) == 0 {
		chats = append(chats, c.console)
	}
	c.chats.Store(&chats)
}

func (c *channels) run(ctx context.Context) {
	for cfg := c.live.Current(); ctx.Err() == nil; {
		stop := c.start(ctx, cfg)
		for running := setupOf(cfg); ctx.Err() == nil && reflect.DeepEqual(running, setupOf(cfg)); {
			select {
			case <-c.reloaded:
				cfg = c.live.Current()
			case <-ctx.Done():
			}
		}
		stop()
		for _, transport := range c.transports() {
			c.Engine.ClearCondition(transport.Name())
		}
		c.connect(cfg)
	}
}

func (c *channels) start(ctx context.Context, cfg *config.Config) (stop func()) {
	notifiers := map[string]core.Notifier{}
	for _, entry := range cfg.Notifiers {
		notifiers[entry.Name] = c.machine.plugins.Notifier(entry)
	}
	listener := chat.New(chat.Parts{
		Engine: c.Engine, Outbox: c.outbox, Store: c.Store, Live: c.live, Clock: c.clock, Transports: c.transports(),
	})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { listener.Run(ctx) })
	running.Go(func() { c.outbox.Run(ctx, chat.NewArtist(c.live, c.clock), c.transports(), notifiers) })
	return func() {
		cancel()
		running.Wait()
	}
}

// setup is the part of a config that running channels cannot follow by themselves.
type setup struct {
	chats     []config.Chat
	notifiers []core.Plugin
}

func setupOf(cfg *config.Config) (s setup) {
	for _, section := range cfg.Chats {
		s.chats = append(s.chats, config.Chat{Service: section.Service, Tokens: section.Tokens, APIURL: section.APIURL})
	}
	for _, entry := range cfg.Notifiers {
		// A line added above it is no change.
		entry.Source = ""
		s.notifiers = append(s.notifiers, entry.Plugin)
	}
	return s
}
