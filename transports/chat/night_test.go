package chat_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/speech"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/chat"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const (
	waitTimeout = 30 * time.Second
	twoJobs     = `
jobs:
  fixer: {dir: app, prompt: Fix a bug., schedule: "2099-03-01 02:00"}
  writer: {dir: app, prompt: Write the docs.}
`
	// withProse, anywhere in a config, turns on the report's small model.
	withProse = "# with prose\n"
)

// A night is the real engine, runner, store and outbox behind fake chat services, with fake agents that the
// test controls. The embedded service and the owner are those of the first chat.
type night struct {
	*transporttest.Service
	t     testing.TB
	owner transporttest.Person
	fakes []transporttest.Fake
	clock *clock.Clock
	store *fillableStore
	// engineStore can be full while the chat and the outbox still write.
	engineStore *fillableStore
	live        *config.Live
	engine      *engine.Engine
	troubles    *trouble.Tracker
	api         *api.Service
	agents      chan *agent
	stop        func()
	// environ is the daemon's environment, in which git runs.
	environ []string
	// wrap, if set, stands between the chat and each transport.
	wrap func(core.Transport) core.Transport
}

// inEveryChat runs one test in each chat service and at the console.
func inEveryChat(t *testing.T, yaml string, test func(*testing.T, *night)) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) transporttest.Fake{
		"telegram":   func(tb testing.TB) transporttest.Fake { return telegramtest.New(tb) },
		"discord":    func(tb testing.TB) transporttest.Fake { return discordtest.New(tb) },
		core.Console: newTerminal,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, prepare(t, yaml, open(t)).start())
		})
	}
}

// inTelegram is for what does not depend on the service, or needs Telegram's ways.
func inTelegram(t *testing.T, yaml string) (*night, *telegramtest.Server) {
	t.Parallel()
	server := telegramtest.New(t)
	return prepare(t, yaml, server).start(), server
}

func prepare(tb testing.TB, yaml string, fakes ...transporttest.Fake) *night {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.Mkdir(filepath.Join(dir, "app"), 0o700))
	// The report is half a day away, whenever the test runs.
	yaml += fmt.Sprintf("\ntimezone: UTC\ndata_dir: data\nsandbox: off\nreport: {at: %q, prose: %t}\n",
		clockIn(12*time.Hour), strings.Contains(yaml, withProse))
	for _, fake := range fakes {
		yaml += fake.YAML()
	}
	path := filepath.Join(dir, "config.yaml")
	require.NoError(tb, os.WriteFile(path, []byte(yaml), 0o600))
	cfg, err := config.Load(path, bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(tb, err)
	n := &night{
		Service: fakes[0].Base(), t: tb, owner: fakes[0].Owner(), fakes: fakes, clock: clock.New(),
		store: &fillableStore{Store: storagetest.Open(tb)}, live: config.NewLive(cfg), agents: make(chan *agent, 100),
		stop: func() {},
	}
	tb.Cleanup(func() { n.stop() })
	return n
}

func clockIn(d time.Duration) string { return time.Now().UTC().Add(d).Format("15:04") }

// quietNow is a config section that puts the present in quiet hours.
func quietNow() string {
	return fmt.Sprintf("quiet_hours: {from: %q, to: %q}\n", clockIn(-time.Hour), clockIn(5*time.Hour))
}

// start brings everything up, also after stop.
func (n *night) start() *night {
	var transports []core.Transport
	for _, fake := range n.fakes {
		transport := core.Transport(withoutRateLimit{n.transportOf(fake)})
		if n.wrap != nil {
			transport = n.wrap(transport)
		}
		transports = append(transports, transport)
	}
	n.troubles = trouble.New(n.clock, n.live.Mask)
	post := outbox.New(n.store, n.live, n.clock, n.troubles)
	runs := runner.New(runner.Parts{
		Live: n.live, Agents: launcher(n.agents), HandleUpdate: func(u core.Update) { n.engine.HandleUpdate(u) },
		Environ: n.environ,
	})
	n.engineStore = &fillableStore{Store: n.store}
	var listener *chat.Chat
	n.engine = engine.New(engine.Parts{
		Store: n.engineStore, Live: n.live, Clock: n.clock, Outbox: post, Local: runs.HandleOrder, Troubles: n.troubles,
		Diffs:     runs,
		ReadChats: func(ctx context.Context, progress func([]string)) error { return listener.CatchUp(ctx, progress) },
	})
	require.NoError(n.t, n.engine.Recover())
	n.api = &api.Service{
		Engine: n.engine, Live: n.live, Mailbox: n.engine, Chats: func() []core.Transport { return transports },
		Transcriber: speech.New(n.live, process.NewTracker(""), []string{"PATH=/usr/bin:/bin"}, waitTimeout),
		Reload:      n.live.Replace, Environ: []string{"HOME=" + filepath.Dir(n.live.Current().Path)},
	}
	listener = chat.New(chat.Parts{
		API: n.api, Troubles: n.troubles, Outbox: post,
		Store: n.store, Live: n.live, Clock: n.clock, Transports: transports,
	})

	ctx, cancel := context.WithCancel(context.Background())
	var parts sync.WaitGroup
	parts.Go(func() { n.engine.Loop(ctx) })
	parts.Go(func() { post.Run(ctx, chat.NewRenderer(n.live, n.clock), transports, nil) })
	parts.Go(func() { listener.Run(ctx) })
	n.stop = sync.OnceFunc(func() {
		cancel()
		parts.Wait()
		runs.Close()
	})
	for _, fake := range n.fakes {
		fake.WaitListening()
	}
	return n
}

func (n *night) transportOf(fake transporttest.Fake) core.Transport {
	if console, isConsole := fake.(*terminal); isConsole {
		return console
	}
	cfg, service := n.live.Current(), fake.Config().Service
	return cfg.Types().Chat(service).New(*cfg.Chat(service), n.store.Store, n.clock)
}

// withoutRateLimit removes the pause that a service requires between messages.
type withoutRateLimit struct{ core.Transport }

func (withoutRateLimit) RateLimit(core.Address) core.RateLimit { return core.RateLimit{} }

// say types something, and returns the next message with all the texts.
func (n *night) say(typed string, answer ...string) transporttest.Message {
	n.t.Helper()
	n.owner.Type(typed)
	return n.Next(answer...)
}

// tap presses a button, and returns the toast that answers it.
func (n *night) tap(message transporttest.Message, label string) string {
	n.t.Helper()
	return n.WaitAnswer(n.owner.Tap(message, label))
}

// run starts a job from the chat, and returns its agent.
func (n *night) run(job string) *agent {
	n.t.Helper()
	n.say("/run "+job, job+" is starting")
	return n.agent()
}

// schedule starts a job as its slot would, from no chat.
func (n *night) schedule(job string) *agent {
	n.t.Helper()
	apitest.Call(n.t, n.api, api.StartJob, job)
	return n.agent()
}

func (n *night) agent() *agent {
	n.t.Helper()
	return receive(n.t, n.agents)
}

func (n *night) write(change func(*core.Tx)) { storagetest.Write(n.t, n.store, change) }

func (n *night) status() api.Status { return apitest.Call(n.t, n.api, api.GetStatus, api.None{}) }

// isDelivered reports whether no notice is due and undelivered.
func (n *night) isDelivered() bool { return n.status().OutboxSince.IsZero() }

func (n *night) eventually(condition func() bool) {
	n.t.Helper()
	require.Eventually(n.t, condition, waitTimeout, 5*time.Millisecond)
}

func receive[V any](tb testing.TB, from <-chan V) (value V) {
	tb.Helper()
	select {
	case value = <-from:
	case <-time.After(waitTimeout):
		tb.Fatal("timed out waiting on a channel")
	}
	return value
}
