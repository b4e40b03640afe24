package nats

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	notices "github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const timeout = time.Minute

// rig is a real server with the set-up that Server writes, and a real engine with its fleet.
type rig struct {
	*testing.T
	dir      string
	server   *server.Server
	store    *failingStore
	live     *config.Live
	engine   *engine.Engine
	troubles *trouble.Tracker
	fleet    *Fleet
	// stopFleet ends the fleet's goroutines and leaves the engine running.
	stopFleet func()
}

// failingStore takes no writes while it is full.
type failingStore struct {
	core.Store
	full atomic.Bool
}

func (s *failingStore) Update(change func(*core.Tx) error) error {
	if s.full.Load() {
		return syscall.ENOSPC
	}
	return s.Store.Update(change)
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir(), store: &failingStore{Store: storagetest.Open(t)}}
	written, err := Server{Dir: r.dir, Address: "127.0.0.1", Add: []string{"office", "barn"}}.Write()
	require.NoError(t, err)
	options, err := server.ProcessConfigFile(written.Config)
	require.NoError(t, err)
	options.Port, options.NoSigs = server.RANDOM_PORT, true
	r.server, err = server.NewServer(options)
	require.NoError(t, err)
	r.server.Start()
	t.Cleanup(func() {
		r.server.Shutdown()
		r.server.WaitForShutdown()
	})
	require.True(t, r.server.ReadyForConnections(timeout))

	r.live = config.NewLive(r.config(DaemonName, `
jobs:
  build: {host: office, run: [make]}
  fixer: {host: office, dir: app, prompt: Fix it.}`))
	wall := clock.New()
	r.troubles = trouble.New(wall, r.live.Mask)
	r.fleet, err = NewFleet(r.store, r.live, r.troubles)
	require.NoError(t, err)
	r.engine = engine.New(engine.Parts{
		Store: r.store, Live: r.live, Clock: wall, Outbox: notices.New(r.store, r.live, wall, r.troubles),
		Workers: r.fleet, Troubles: r.troubles,
	})
	r.start(r.engine.Loop)
	r.stopFleet = r.start(func(ctx context.Context) { r.fleet.Run(ctx, r.engine) })
	return r
}

func (r *rig) config(user, more string) *config.Config {
	text := fmt.Sprintf("data_dir: %q\nhost: home\nnats: {join: %s.join, url: %q}\n%s",
		r.TempDir(), user, r.server.ClientURL(), more)
	cfg, err := config.Parse(filepath.Join(r.dir, "config.yaml"), []byte(text),
		bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(r, err)
	return cfg
}

// start runs something until stop, or the end of the test.
func (r *rig) start(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// testWorker is a Worker whose runner is the test.
type testWorker struct {
	*Worker
	orders chan core.Order
	busy   atomic.Bool
	stop   func()
}

func (r *rig) worker(name string, store core.Store) *testWorker {
	w := &testWorker{orders: make(chan core.Order, 100)}
	var err error
	live := config.NewLive(r.config(name, ""))
	w.Worker, err = NewWorker(WorkerParts{
		Name: name, Store: store, Live: live, Troubles: trouble.New(clock.New(), live.Mask),
		SendOrder: func(order core.Order) { w.orders <- order }, Busy: w.busy.Store, Diffs: sizedDiffs{},
	})
	require.NoError(r, err)
	w.stop = r.start(w.Run)
	r.eventually(func() bool {
		c, _ := w.currentLink()
		return c != nil
	})
	return w
}

// startRun has the job run, and returns the worker's next order, which must start it.
func (r *rig) startRun(w *testWorker) core.RunID {
	launch := apitest.Call(r.T, &api.Service{Engine: r.engine, Live: r.live}, api.StartJob, "build")
	order := next(r.T, w.orders)
	require.NotNil(r, order.Start)
	require.Equal(r, launch.ID, order.Run)
	return order.Run
}

func (r *rig) run(id core.RunID) core.Run {
	return storagetest.Read(r.T, r.store, func(tx *core.Tx) core.Run {
		run, found := tx.Runs().Get(id)
		require.True(r, found)
		return run
	})
}

// dial connects with a member's credentials. The channel gets the errors with which the server refuses things.
func (r *rig) dial(user string) (*connection, <-chan error) {
	refusals, login := make(chan error, 10), *r.config(user, "").NATS
	conn, err := nats.Connect(login.URL, append(loginOptions(login), nats.CustomInboxPrefix(replyPrefix(user)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))...)
	require.NoError(r, err)
	r.Cleanup(conn.Close)
	streams, err := jetstream.New(conn)
	require.NoError(r, err)
	return &connection{conn, streams}, refusals
}

func (r *rig) eventually(holds func() bool) {
	r.Helper()
	require.Eventually(r, holds, timeout, 5*time.Millisecond)
}

func next[T any](t *testing.T, from <-chan T) (message T) {
	t.Helper()
	select {
	case message = <-from:
	case <-time.After(timeout):
		t.Fatal("nothing came")
	}
	return message
}
