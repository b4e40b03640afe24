package nats

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/runner"
)

// Fleet is the daemon's end of the link. It implements txn.Runners.
type Fleet struct {
	store  core.Store
	live   *config.Live
	server config.NATS
	outbox *outbox
	roster *roster
	// stopping has the workers asked for a heartbeat, whose answer tells them what to stop.
	stopping core.Waker
	// engine is set by Run.
	engine *engine.Engine
}

// NewFleet takes orders at once, and connects in Run. The config must have NATS.
func NewFleet(store core.Store, live *config.Live) (*Fleet, error) {
	server := *live.Current().NATS
	out, err := openOutbox(store, ordersSubject)
	return &Fleet{store: store, live: live, server: server, outbox: out, roster: newRoster(server.Lease), stopping: core.NewWaker()}, err
}

// Send implements scene.Runners.
func (f *Fleet) Send(tx *core.Tx, host string, order core.Order) {
	if order.Start != nil {
		order.Start = new(portable(f.live.Current(), *order.Start))
		order.Start.Files, _ = runner.ReadUploads(order.Start.Uploads)
	}
	id, err := f.outbox.order(tx, host, order)
	if err != nil {
		slog.Error("an order could not be written", "run", order.Run, "error", err)
	}
	switch {
	case order.Start != nil:
		tx.Offers().Put(core.Offer{Run: order.Run, Host: host, Made: time.Now(), Order: id})
	case order.Stop != nil:
		tx.OnCommit(f.stopping.Wake)
	}
}

// Present implements scene.Runners.
func (f *Fleet) Present(host string) bool { return f.roster.standing(host).present }

// Run serves the workers, and watches over them, until ctx ends.
func (f *Fleet) Run(ctx context.Context, e *engine.Engine) {
	f.engine = e
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { f.watch(ctx) })
	keepConnected(ctx, f.server, []nats.Option{nats.Name("veglia daemon")}, f.serve, f.roster.disconnected)
}

// session is the daemon's work on one connection.
type session struct {
	*Fleet
	id      string
	conn    *connection
	crew    *crew
	readers farReaders
	// listening has the hosts whose news is being taken. After open, only heartbeats touch it.
	listening map[string]bool
}

func (f *Fleet) serve(ctx context.Context, conn *connection) error {
	s := &session{Fleet: f, id: rand.Text(), conn: conn, crew: newCrew(ctx), listening: map[string]bool{}}
	s.readers.latest = map[[2]string]*farReader{}
	if err := s.open(s.crew.ctx); err != nil {
		s.crew.dismiss(err)
	}
	return s.crew.wait()
}

func (s *session) open(ctx context.Context) error {
	for name, subject := range map[string]string{ordersStream: ordersSubject(anyHost), newsStream: newsSubject(anyHost)} {
		if _, err := s.conn.streams.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{subject}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
		}); err != nil {
			return err
		}
	}
	// A worker may have left news and gone.
	hosts, err := s.hostsWithNews(ctx)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		if err := s.listenTo(ctx, host); err != nil {
			return err
		}
	}
	s.roster.connected()
	slog.Info("connected to the NATS server")
	s.crew.add(func(ctx context.Context) error { return s.outbox.pump(ctx, s.conn) })
	if err := s.serveCalls(); err != nil {
		return err
	}
	s.crew.add(s.callRoll)
	return nil
}

// hostsWithNews lists those whose news has not all been acted on.
func (s *session) hostsWithNews(ctx context.Context) (hosts []string, _ error) {
	stream, err := s.conn.streams.Stream(ctx, newsStream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(newsSubject(anyHost)))
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		hosts = append(hosts, hostOf(subject))
	}
	return hosts, nil
}

func (s *session) serveCalls() error {
	if err := postCall.serve(s.crew, s.conn, true, s.post); err != nil {
		return err
	}
	if err := readCall.serve(s.crew, s.conn, true, s.read); err != nil {
		return err
	}
	if err := historyCall.serve(s.crew, s.conn, true, s.history); err != nil {
		return err
	}
	// In turn, so that what a worker said last is what holds.
	return beatCall.serve(s.crew, s.conn, false, s.hearBeat)
}

// listenTo makes a worker's two consumers, which it may not make itself, and takes its news.
func (s *session) listenTo(ctx context.Context, host string) error {
	if s.listening[host] || CheckName(host) != nil {
		return nil
	}
	if _, err := s.conn.streams.CreateOrUpdateConsumer(ctx, ordersStream, consumerConfig(host, ordersSubject(host))); err != nil {
		return err
	}
	consumer, err := s.conn.streams.CreateOrUpdateConsumer(ctx, newsStream, consumerConfig(host, newsSubject(host)))
	if err != nil {
		return err
	}
	s.listening[host] = true
	in := inbox[news]{store: s.store, host: host, subject: newsSubject(host), act: func(_ context.Context, item news, at core.Bookmark) error {
		return s.hear(host, item, at.Last)
	}}
	s.crew.add(func(ctx context.Context) error { return in.receive(ctx, consumer) })
	return nil
}

func (s *session) callRoll(ctx context.Context) error {
	for {
		if err := s.conn.Publish(rollCall, nil); err != nil {
			return err
		}
		select {
		case <-s.stopping:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
