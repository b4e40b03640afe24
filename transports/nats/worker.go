package nats

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/trouble"
)

// shutdownTimeout is how long a worker that is ending tries to publish its last messages.
const shutdownTimeout = 3 * time.Second

var errNewDaemon = errors.New("the daemon has connected anew")

// WorkerParts are what a Worker works with.
type WorkerParts struct {
	Name  string
	Store core.Store
	// Live must have NATS.
	Live *config.Live
	// Troubles are passed on to the daemon with the heartbeats.
	Troubles *trouble.Tracker
	// SendOrder gives an order to this machine's runner, and never blocks.
	SendOrder func(core.Order)
	// Diffs reads the changes of this machine.
	Diffs core.DiffReader
	// Busy is told whether any run or action is under way, about once a second while one is. It must not block.
	Busy func(bool)
}

// Worker is the other end of the link. It takes its runner's updates, and implements control.Mail.
type Worker struct {
	WorkerParts
	outbox *outbox
	runs   *activeRuns
	// process is that of its heartbeats.
	process string
	// heartbeatNow has a heartbeat sent now.
	heartbeatNow core.Waker
	leaving      atomic.Bool
	// heartbeatMu keeps heartbeats in order, and guards claiming: the run whose claim is not settled.
	heartbeatMu sync.Mutex
	claiming    core.RunID
	readers     mailbox.Readers

	mu sync.Mutex
	// link is nil while the daemon does not answer. changed is closed and replaced whenever link changes.
	link    *link
	changed chan struct{}
	// unconfirmed has, for each queue, the messages last written out, whose receipt may have been lost.
	unconfirmed map[string][]core.Mail
}

// link is a period in which one session of the daemon answers on one connection.
type link struct {
	// ctx ends with the link, and drop ends it for a reason.
	ctx  context.Context
	drop context.CancelCauseFunc
	conn *connection
}

// NewWorker queues word for the daemon of the runs that were live when the last worker was killed. Their
// processes must be gone.
func NewWorker(parts WorkerParts) (*Worker, error) {
	if err := CheckName(parts.Name); err != nil {
		return nil, err
	}
	out, err := openOutbox(parts.Store, updatesSubject)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		WorkerParts: parts, outbox: out, runs: newActiveRuns(), heartbeatNow: core.NewWaker(),
		process: rand.Text(), changed: make(chan struct{}), unconfirmed: map[string][]core.Mail{},
	}
	return w, w.enqueueLost()
}

// Run keeps in touch with the daemon until ctx ends. Call Leave and close the runner before that.
func (w *Worker) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { w.watchRuns(ctx) })
	options := []nats.Option{nats.Name("veglia worker " + w.Name), nats.CustomInboxPrefix(replyPrefix(w.Name))}
	keepConnected(ctx, *w.Live.Current().NATS, options, w.serve, func(error) {})
}

// Leave has the worker start no more runs, and tells the daemon so.
func (w *Worker) Leave() {
	w.leaving.Store(true)
	w.heartbeatNow.Wake()
}

func (w *Worker) serve(ctx context.Context, conn *connection) error {
	if _, err := conn.Subscribe(rollCallSubject, func(*nats.Msg) { w.heartbeatNow.Wake() }); err != nil {
		return err
	}
	requests, err := conn.SubscribeSync(diffSubject(w.Name))
	if err != nil {
		return err
	}
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { w.serveDiffs(ctx, conn, requests) })
	for retry := (retrier{}); ctx.Err() == nil; retry.wait(ctx, w.heartbeatNow) {
		if err := w.serveDaemon(ctx, conn); ctx.Err() == nil {
			retry.logFailure("out of touch with the daemon", err)
		}
	}
	if w.leaving.Load() && conn.IsConnected() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		// What does not get through is sent by the next worker.
		_ = w.outbox.flush(ctx, conn)
		_, _ = w.sendHeartbeat(ctx, conn, nil)
	}
	return ctx.Err()
}

// serveDaemon takes orders and publishes the outbox for as long as heartbeats are answered.
func (w *Worker) serveDaemon(ctx context.Context, conn *connection) error {
	first, err := w.sendHeartbeat(ctx, conn, nil)
	if err != nil {
		return err
	}
	consumer, err := conn.streams.Consumer(ctx, ordersStream, w.Name)
	if err != nil {
		return err
	}
	slog.Info("linked to the daemon", "name", w.Name)
	ctx, drop := context.WithCancelCause(ctx)
	defer drop(nil)
	group, ctx := errgroup.WithContext(ctx)
	w.setLink(&link{ctx: ctx, drop: drop, conn: conn})
	defer w.setLink(nil)

	orders := inbox[core.Order]{store: w.Store, troubles: w.Troubles, host: w.Name, subject: ordersSubject(w.Name)}
	orders.handle = func(ctx context.Context, order core.Order, at cursor) error {
		return w.handleOrder(ctx, conn, order, at)
	}
	group.Go(func() error { return orders.receive(ctx, consumer) })
	group.Go(func() error { return w.outbox.publishLoop(ctx, conn) })
	group.Go(func() error { return w.sendHeartbeats(ctx, conn, first) })
	err = group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

func (w *Worker) sendHeartbeats(ctx context.Context, conn *connection, first heartbeatAnswer) error {
	for sleep(ctx, heartbeatInterval(first.Lease), w.heartbeatNow) {
		answer, err := w.sendHeartbeat(ctx, conn, nil)
		if err != nil {
			return err
		}
		if answer.Daemon != first.Daemon {
			w.heartbeatNow.Wake()
			return errNewDaemon
		}
	}
	return ctx.Err()
}

// sendHeartbeat renews the lease, and stops the runs and actions that the daemon no longer wants.
func (w *Worker) sendHeartbeat(ctx context.Context, conn *connection, c *claim) (heartbeatAnswer, error) {
	w.heartbeatMu.Lock()
	defer w.heartbeatMu.Unlock()
	b, err := core.Read(w.Store, func(tx *core.Tx) heartbeat {
		return heartbeat{
			Protocol: protocol, Origin: w.outbox.origin, Process: w.process, Actions: w.runs.stoppable(),
			Runs: slices.Collect(activeRunTable(tx).All()), Flushed: w.outbox.isEmpty(tx),
			Claim: c, Leaving: w.leaving.Load(),
		}
	})
	if err != nil {
		return heartbeatAnswer{}, err
	}
	if c != nil {
		w.claiming = c.Run
	}
	if w.claiming != 0 {
		b.Runs = append(b.Runs, w.claiming)
	}
	pending := w.addTroubles(&b)
	asked := time.Now()
	answer, err := heartbeatCall.ask(ctx, conn, w.Name, callTimeout, b)
	if err != nil {
		w.Troubles.PutBack(pending)
		return answer, err
	}
	for _, stop := range answer.Stops {
		w.SendOrder(stop)
	}
	w.runs.renew(asked.Add(answer.Lease))
	return answer, nil
}

func (w *Worker) setLink(c *link) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.link = c
	close(w.changed)
	w.changed = make(chan struct{})
}

// awaitLink returns the link, waiting for one if need be. It returns nil once ctx has ended.
func (w *Worker) awaitLink(ctx context.Context) *link {
	for {
		c, changed := w.currentLink()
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

func (w *Worker) currentLink() (*link, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.link == nil || w.link.ctx.Err() != nil {
		return nil, w.changed
	}
	return w.link, w.changed
}
