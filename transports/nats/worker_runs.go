package nats

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// tendPace is how often a worker with live runs looks at its lease and at their logs.
const tendPace = time.Second

var (
	leaseOver  = core.Say("nats.lease_over")
	errLeaving = errors.New("this worker is ending")
)

// heldRuns are the runs that have processes here, and the lease under which they go on.
type heldRuns struct {
	started core.Waker

	mu    sync.Mutex
	live  map[core.RunID]*heldRun
	until time.Time
}

type heldRun struct {
	job string
	// isStep says that it only plays the commands that the owner wrote.
	isStep bool
	log    logCopy
}

func newHeldRuns() *heldRuns {
	return &heldRuns{started: core.NewWaker(), live: map[core.RunID]*heldRun{}}
}

func (h *heldRuns) renew(until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until = until
}

// snapshot lists the runs, and says whether the lease is over by either clock: the wall clock can
// be set back, and the other stands still while the machine sleeps.
func (h *heldRuns) snapshot() (live map[core.RunID]*heldRun, expired bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	return maps.Clone(h.live), now.After(h.until) || now.Round(0).After(h.until)
}

func (h *heldRuns) get(id core.RunID) *heldRun {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.live[id]
}

func (h *heldRuns) add(id core.RunID, run *heldRun) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.live[id] = run
	h.started.Wake()
}

func (h *heldRuns) remove(id core.RunID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.live, id)
}

// StepOf names the job of a live run that only plays the commands that the owner wrote.
func (w *Worker) StepOf(id core.RunID) (job string, isStep bool) {
	if run := w.runs.get(id); run != nil {
		return run.job, run.isStep
	}
	return "", false
}

func (w *Worker) obey(ctx context.Context, conn *connection, order core.Order, at core.Bookmark) error {
	switch {
	case order.Start != nil:
		return w.start(ctx, conn, order, at)
	case order.RequestResult != nil, order.Grants != nil:
		// It may have waited long, and the run been stopped since.
		if _, err := w.beat(ctx, conn, nil); err != nil {
			return err
		}
	}
	w.Obey(order)
	return nil
}

// start has the daemon confirm the run, and remembers it before any of its processes exists.
func (w *Worker) start(ctx context.Context, conn *connection, order core.Order, at core.Bookmark) error {
	if w.leaving.Load() {
		<-ctx.Done()
		return errLeaving
	}
	answer, err := w.beat(ctx, conn, &claim{Run: order.Run, Order: at.Last})
	if err != nil {
		return err
	}
	// Every heartbeat must list the run, as claimed or as held.
	w.beating.Lock()
	defer w.beating.Unlock()
	if answer.Confirmed {
		if err := w.Store.Update(func(tx *core.Tx) error {
			tx.HeldRuns().Put(order.Run)
			tx.Bookmarks().Put(at)
			return nil
		}); err != nil {
			return err
		}
		cfg := w.Live.Current()
		order.Start = new(local(cfg, *order.Start))
		isStep := cfg.RunsCommands(order.Start.Agent) && len(order.Start.Ancestors) == 0
		w.runs.add(order.Run, &heldRun{job: order.Start.Job, isStep: isStep})
		w.Obey(order)
	}
	w.claiming = 0
	return nil
}

// Report takes an update from this machine's runner. It returns once the update is stored.
func (w *Worker) Report(update core.Update) {
	if end := update.End; end != nil && end.Reason.Is(leaseOver) {
		end.Status = core.RunInterrupted
	}
	// Whoever reads a request or a result may want the log that led to it.
	if run := w.runs.get(update.Run); run != nil && (update.Request != nil || update.End != nil) {
		w.sendLog(update.Run, &run.log)
	}
	for retry := (backoff{}); ; retry.wait(context.Background(), nil) {
		err := w.tell(news{Update: &update})
		if err == nil || w.leaving.Load() {
			return
		}
		retry.note("a run's news could not be stored", err)
		w.Obey(core.Order{Run: update.Run, Stop: new(core.Say("stop.store"))})
	}
}

// tell dispatches some news. If that is the last of a run, it lets go of the run in the same step.
func (w *Worker) tell(item news) error {
	over := item.Lost
	if item.Update != nil && item.Update.End != nil {
		over = item.Update.Run
	}
	err := w.Store.Update(func(tx *core.Tx) error {
		if over != 0 {
			tx.HeldRuns().Delete(over)
		}
		return w.outbox.tell(tx, w.Name, item)
	})
	if err == nil && over != 0 {
		w.runs.remove(over)
		w.removeLog(over)
	}
	return err
}

func (w *Worker) reportLost() error {
	lost, err := core.Read(w.Store, func(tx *core.Tx) []core.RunID { return slices.Collect(tx.HeldRuns().All()) })
	for _, id := range lost {
		slog.Warn("a run was cut short when the worker last ended", "run", id)
		w.sendLog(id, &logCopy{})
		err = errors.Join(err, w.tell(news{Lost: id}))
	}
	return err
}

// tendRuns ends the runs when the lease does, and sends their logs on. With no run it only waits.
func (w *Worker) tendRuns(ctx context.Context) {
	for rest(ctx, tendPace, nil) {
		live, expired := w.runs.snapshot()
		w.Busy(len(live) > 0)
		c, _ := w.currentContact()
		for id, run := range live {
			if expired {
				w.Obey(core.Order{Run: id, Stop: &leaseOver})
			} else if c != nil {
				w.sendLog(id, &run.log)
			}
		}
		if len(live) == 0 {
			select {
			case <-w.runs.started:
			case <-ctx.Done():
			}
		}
	}
}
