package nats

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/trouble"
)

// Fleet is the daemon's end of the link. It implements txn.Runners.
type Fleet struct {
	store    core.Store
	live     *config.Live
	server   config.NATS
	outbox   *outbox
	presence *presence
	// stopping is woken when a run is told to stop. The workers are then asked for a heartbeat, whose answer
	// carries the stop ahead of any queued orders.
	stopping core.Waker
	troubles *trouble.Tracker
	// workerConditions names, for each worker, the conditions that its last heartbeat set. Only heartbeats touch it.
	workerConditions map[string][]string
	diffs            diffReaders
	// engine is set by Run.
	engine *engine.Engine
}

// NewFleet takes orders at once, and connects in Run. The config must have NATS.
func NewFleet(store core.Store, live *config.Live, troubles *trouble.Tracker) (*Fleet, error) {
	server := *live.Current().NATS
	out, err := openOutbox(store, ordersSubject)
	if err != nil {
		return nil, err
	}
	f := &Fleet{
		store: store, live: live, server: server, outbox: out,
		presence: newPresence(server.Lease), stopping: core.NewWaker(),
		troubles: troubles, workerConditions: map[string][]string{},
	}
	out.failStart = f.failStart
	return f, nil
}

// Send implements txn.Runners. It only stores the order, and reads no file.
func (f *Fleet) Send(tx *core.Tx, host string, order core.Order) {
	var uploads []string
	if order.Start != nil {
		order.Start = new(portable(*order.Start))
		uploads = order.Start.Uploads
	}
	if order.Change != nil {
		order.Change = new(*order.Change)
		order.Change.Job = portable(order.Change.Job)
		dropEarlierStop(tx, *order.Change)
	}
	// A start order that cannot be encoded leaves an offer that nobody can claim, which is withdrawn in time.
	var id packetID
	data, err := json.Marshal(order)
	switch {
	case err != nil:
		notSent := core.Say("nats.order_not_sent").With("Run", order.Run.String()).With("Host", host)
		f.troubles.Record(notSent.Because(err))
	case len(uploads) > 0:
		id = f.outbox.putWithUploads(tx, host, data, uploads)
	default:
		id = f.outbox.put(tx, host, data, false)
	}
	switch {
	case order.Start != nil:
		offerTable(tx).Put(runOffer{Run: order.Run, Host: host, Made: time.Now(), Order: id})
	case order.Stop != nil:
		noteStop(tx, order.Run, *order.Stop)
		tx.OnCommit(f.stopping.Wake)
	}
}

// Present implements txn.Runners.
func (f *Fleet) Present(host string) bool { return f.presence.statusOf(host).present }

// Run serves the workers, and watches over them, until ctx ends.
func (f *Fleet) Run(ctx context.Context, e *engine.Engine) {
	f.engine = e
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { f.watch(ctx) })
	keepConnected(ctx, f.server, []nats.Option{nats.Name("veglia daemon")}, f.serve, f.presence.disconnected)
}

// session is the daemon's work on one connection.
type session struct {
	*Fleet
	id   string
	conn *connection
	// group has the session's goroutines. The first that fails ends them all.
	group   *errgroup.Group
	readers remoteReaders
	// listening has the hosts whose messages are being received. After open, only heartbeats touch it, and they
	// are handled one at a time.
	listening map[string]bool
	// processes has the process of each host's last heartbeat. Only heartbeats touch it.
	processes map[string]string
}

func (f *Fleet) serve(ctx context.Context, conn *connection) error {
	group, ctx := errgroup.WithContext(ctx)
	s := &session{
		Fleet: f, id: rand.Text(), conn: conn, group: group,
		listening: map[string]bool{}, processes: map[string]string{},
	}
	f.diffs.use(conn)
	s.readers.latest = map[[2]string]*remoteReader{}
	group.Go(func() error { return s.open(ctx) })
	return group.Wait()
}

func (s *session) open(ctx context.Context) error {
	streams := map[string]string{ordersStream: ordersSubject(anyHost), updatesStream: updatesSubject(anyHost)}
	for name, subject := range streams {
		if _, err := s.conn.streams.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{subject},
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
		}); err != nil {
			return err
		}
	}
	// A worker may have published messages and gone away, so no heartbeat would start their receiving.
	hosts, err := s.hostsWithUpdates(ctx)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		if err := s.listenTo(ctx, host); err != nil {
			return err
		}
	}
	s.presence.connected()
	slog.Info("connected to the NATS server")
	s.group.Go(func() error { return s.outbox.publishLoop(ctx, s.conn) })
	if err := s.serveCalls(ctx); err != nil {
		return err
	}
	s.group.Go(func() error { return s.requestHeartbeats(ctx) })
	return nil
}

// hostsWithUpdates lists the workers that have messages in the stream which are not yet handled.
func (s *session) hostsWithUpdates(ctx context.Context) (hosts []string, _ error) {
	stream, err := s.conn.streams.Stream(ctx, updatesStream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(updatesSubject(anyHost)))
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		hosts = append(hosts, hostOf(subject))
	}
	return hosts, nil
}

func (s *session) serveCalls(ctx context.Context) error {
	if err := postCall.serve(ctx, s, true, s.post); err != nil {
		return err
	}
	if err := readCall.serve(ctx, s, true, s.read); err != nil {
		return err
	}
	if err := historyCall.serve(ctx, s, true, s.history); err != nil {
		return err
	}
	if err := diffCall.serve(ctx, s, true, s.diffs.take); err != nil {
		return err
	}
	// Heartbeats are handled one at a time, so that a worker's latest is the one that counts.
	return heartbeatCall.serve(ctx, s, false, s.handleHeartbeat)
}

// listenTo makes a worker's two consumers, which it is not permitted to make itself, and starts receiving its
// messages.
func (s *session) listenTo(ctx context.Context, host string) error {
	if s.listening[host] || CheckName(host) != nil {
		return nil
	}
	streams := s.conn.streams
	_, err := streams.CreateOrUpdateConsumer(ctx, ordersStream, consumerConfig(host, ordersSubject(host)))
	if err != nil {
		return err
	}
	consumer, err := streams.CreateOrUpdateConsumer(ctx, updatesStream, consumerConfig(host, updatesSubject(host)))
	if err != nil {
		return err
	}
	s.listening[host] = true
	in := inbox[workerMessage]{store: s.store, troubles: s.troubles, host: host, subject: updatesSubject(host)}
	in.handle = func(_ context.Context, message workerMessage, at cursor) error {
		return s.receive(host, message, at.Last)
	}
	s.group.Go(func() error { return in.receive(ctx, consumer) })
	return nil
}

// requestHeartbeats asks every worker for a heartbeat now, and again whenever a run is told to stop.
func (s *session) requestHeartbeats(ctx context.Context) error {
	for {
		if err := s.conn.Publish(rollCallSubject, nil); err != nil {
			return err
		}
		select {
		case <-s.stopping:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
