package nats

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/mailbox"
)

// partingTime is how long a worker that is ending tries to hand over its last news.
const partingTime = 3 * time.Second

var errNewDaemon = errors.New("the daemon has connected anew")

// WorkerParts are what a Worker works with.
type WorkerParts struct {
	Name  string
	Store core.Store
	// Live must have NATS.
	Live *config.Live
	// Obey gives an order to this machine's runner, and never blocks.
	Obey func(core.Order)
	// Busy is told, again and again, whether a run is live. It must not block.
	Busy func(bool)
}

// Worker is the other end of the link. It takes its runner's updates, and implements control.Mail.
type Worker struct {
	WorkerParts
	outbox *outbox
	runs   *heldRuns
	// rollCall has a heartbeat sent now.
	rollCall core.Waker
	leaving  atomic.Bool
	// beating keeps heartbeats in order, and guards claiming: the run whose claim is not settled.
	beating  sync.Mutex
	claiming core.RunID
	readers  mailbox.Readers

	mu sync.Mutex
	// contact is nil while the daemon does not answer. changed is closed, and replaced, with it.
	contact *contact
	changed chan struct{}
	// unconfirmed has, by queue, the letters last written out, whose receipt may have been lost.
	unconfirmed map[string][]core.Mail
}

// contact is a spell in which one daemon answers on one connection.
type contact struct {
	*crew
	conn *connection
}

// NewWorker queues the news of the runs that the last worker lost. Their processes must be gone.
func NewWorker(parts WorkerParts) (*Worker, error) {
	if err := CheckName(parts.Name); err != nil {
		return nil, err
	}
	out, err := openOutbox(parts.Store, newsSubject)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		WorkerParts: parts, outbox: out, runs: newHeldRuns(), rollCall: core.NewWaker(),
		changed: make(chan struct{}), unconfirmed: map[string][]core.Mail{},
	}
	return w, w.reportLost()
}

// Run keeps in touch with the daemon until ctx ends. Call Leave and close the runner before that.
func (w *Worker) Run(ctx context.Context) {
	var tending sync.WaitGroup
	defer tending.Wait()
	tending.Go(func() { w.tendRuns(ctx) })
	options := []nats.Option{nats.Name("veglia worker " + w.Name), nats.CustomInboxPrefix(replyPrefix(w.Name))}
	keepConnected(ctx, *w.Live.Current().NATS, options, w.serve, func(error) {})
}

// Leave has the worker start no more runs, and tells the daemon so.
func (w *Worker) Leave() {
	w.leaving.Store(true)
	w.rollCall.Wake()
}

func (w *Worker) serve(ctx context.Context, conn *connection) error {
	if _, err := conn.Subscribe(rollCall, func(*nats.Msg) { w.rollCall.Wake() }); err != nil {
		return err
	}
	for retry := (backoff{}); ctx.Err() == nil; retry.wait(ctx, w.rollCall) {
		if err := w.converse(ctx, conn); ctx.Err() == nil {
			retry.note("out of touch with the daemon", err)
		}
	}
	if w.leaving.Load() && conn.IsConnected() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
		defer cancel()
		// What does not get through is sent by the next worker.
		_ = w.outbox.flush(ctx, conn)
		_, _ = w.beat(ctx, conn, nil)
	}
	return ctx.Err()
}

// converse takes orders and sends news for as long as heartbeats are answered.
func (w *Worker) converse(ctx context.Context, conn *connection) error {
	welcome, err := w.beat(ctx, conn, nil)
	if err != nil {
		return err
	}
	consumer, err := conn.streams.Consumer(ctx, ordersStream, w.Name)
	if err != nil {
		return err
	}
	slog.Info("linked to the daemon", "name", w.Name)
	c := &contact{newCrew(ctx), conn}
	w.setContact(c)
	defer w.setContact(nil)

	orders := inbox[core.Order]{store: w.Store, host: w.Name, subject: ordersSubject(w.Name)}
	orders.act = func(ctx context.Context, order core.Order, at core.Bookmark) error {
		return w.obey(ctx, conn, order, at)
	}
	c.add(func(ctx context.Context) error { return orders.receive(ctx, consumer) })
	c.add(func(ctx context.Context) error { return w.outbox.pump(ctx, conn) })
	c.add(func(ctx context.Context) error { return w.keepBeating(ctx, conn, welcome) })
	return c.wait()
}

func (w *Worker) keepBeating(ctx context.Context, conn *connection, welcome beatAnswer) error {
	for rest(ctx, beatPace(welcome.Lease), w.rollCall) {
		answer, err := w.beat(ctx, conn, nil)
		if err != nil {
			return err
		}
		if answer.Daemon != welcome.Daemon {
			w.rollCall.Wake()
			return errNewDaemon
		}
	}
	return ctx.Err()
}

// beat renews the lease, and stops the runs that the daemon no longer wants.
func (w *Worker) beat(ctx context.Context, conn *connection, c *claim) (beatAnswer, error) {
	w.beating.Lock()
	defer w.beating.Unlock()
	b, err := core.Read(w.Store, func(tx *core.Tx) beat {
		return beat{
			Protocol: protocol, Origin: w.outbox.origin, Runs: slices.Collect(tx.HeldRuns().All()), Flushed: w.outbox.isEmpty(tx),
			Claim: c, Leaving: w.leaving.Load(),
		}
	})
	if err != nil {
		return beatAnswer{}, err
	}
	if c != nil {
		w.claiming = c.Run
	}
	if w.claiming != 0 {
		b.Runs = append(b.Runs, w.claiming)
	}
	asked := time.Now()
	answer, err := beatCall.ask(ctx, conn, w.Name, callTime, b)
	if err != nil {
		return answer, err
	}
	for _, stop := range answer.Stops {
		w.Obey(stop)
	}
	w.runs.renew(asked.Add(answer.Lease))
	return answer, nil
}

func (w *Worker) setContact(c *contact) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.contact = c
	close(w.changed)
	w.changed = make(chan struct{})
}

// inContact returns the contact, waiting for one until ctx ends.
func (w *Worker) inContact(ctx context.Context) *contact {
	for {
		c, changed := w.currentContact()
		if c != nil {
			return c
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *Worker) currentContact() (*contact, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.contact == nil || w.contact.ctx.Err() != nil {
		return nil, w.changed
	}
	return w.contact, w.changed
}
