package daemon

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/transports/chat"
	"github.com/veglia-bot/veglia/transports/web"
)

// channels runs the chats and the notifiers, and restarts them when a reload changes their connection
// settings.
type channels struct {
	*Daemon
	console core.Transport
	chats   atomic.Pointer[[]core.Transport]
	// listening is the chat that was started last.
	listening atomic.Pointer[listening]
	// reloaded is woken after each reload of the config.
	reloaded core.Waker
}

// listening is one run of the chat. Before the first, Chat is nil.
type listening struct {
	*chat.Chat
	// replaced is closed once a reload has put another in its place.
	replaced chan struct{}
}

func newChannels(d *Daemon, console core.Transport) *channels {
	c := &channels{Daemon: d, console: console, reloaded: core.NewWaker()}
	c.listening.Store(&listening{replaced: make(chan struct{})})
	c.connect(d.live.Current())
	return c
}

// transports are the chats in use now.
func (c *channels) transports() []core.Transport { return *c.chats.Load() }

func (c *channels) connect(cfg *config.Config) {
	var chats []core.Transport
	for _, section := range cfg.Chats {
		transport := cfg.Types().Chat(section.Service).New(section, c.Store, c.clock)
		chats = append(chats, chat.TagButtons(transport, c.keeper.generation))
	}
	if len(chats) == 0 {
		chats = append(chats, chat.TagButtons(c.console, c.keeper.generation))
	}
	c.chats.Store(&chats)
}

func (c *channels) run(ctx context.Context) {
	cfg := c.live.Current()
	for ctx.Err() == nil {
		stop := c.start(ctx, cfg)
		running := connectionSettingsOf(cfg)
		for ctx.Err() == nil && reflect.DeepEqual(running, connectionSettingsOf(cfg)) {
			select {
			case <-c.reloaded:
				cfg = c.live.Current()
			case <-ctx.Done():
			}
		}
		stop()
		for _, transport := range c.transports() {
			c.troubles.Clear(transport.Name())
		}
		c.connect(cfg)
	}
}

func (c *channels) start(ctx context.Context, cfg *config.Config) (stop func()) {
	notifiers := map[string]core.Notifier{}
	for _, entry := range cfg.Notifiers {
		notifiers[entry.Name] = c.machine.plugins.Notifier(entry)
		if cfg.Types().Notifier(entry.Type).TakesPages {
			notifiers[entry.Name] = web.WithReportFile(notifiers[entry.Name], c.API, c.clock, c.troubles)
		}
	}
	listener := chat.New(chat.Parts{
		API: c.API, Troubles: c.troubles, Outbox: c.outbox,
		Store: c.Store, Live: c.live, Clock: c.clock, Transports: c.transports(),
	})
	close(c.listening.Swap(&listening{listener, make(chan struct{})}).replaced)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { listener.Run(ctx) })
	running.Go(func() { c.outbox.Run(ctx, chat.NewRenderer(c.live, c.clock), c.transports(), notifiers) })
	return func() {
		cancel()
		running.Wait()
	}
}

// readChats is the engine's ReadChats. It begins again when a reload replaces the chats.
func (c *channels) readChats(ctx context.Context, progress func(unread []string)) error {
	for ctx.Err() == nil {
		current := c.listening.Load()
		untilReplaced, cancel := context.WithCancel(ctx)
		go func() {
			select {
			case <-current.replaced:
				cancel()
			case <-untilReplaced.Done():
			}
		}()
		if current.Chat != nil && current.CatchUp(untilReplaced, progress) == nil {
			cancel()
			return nil
		}
		<-untilReplaced.Done()
	}
	return ctx.Err()
}

// connectionSettings is the part of a config whose change needs a restart of the channels. Who is an
// owner and where a notice goes are read from the live config, so a change to those needs none.
type connectionSettings struct {
	chats     []config.Chat
	notifiers []core.Plugin
}

func connectionSettingsOf(cfg *config.Config) (s connectionSettings) {
	for _, section := range cfg.Chats {
		s.chats = append(s.chats, config.Chat{Service: section.Service, Tokens: section.Tokens, APIURL: section.APIURL})
	}
	for _, entry := range cfg.Notifiers {
		// Source holds a line number, and an entry that has only moved in the file has not changed.
		entry.Source = ""
		s.notifiers = append(s.notifiers, entry.Plugin)
	}
	return s
}
