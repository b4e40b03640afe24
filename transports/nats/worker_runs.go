package nats

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// watchInterval is how often a worker with live runs looks at its lease and at their logs.
const watchInterval = time.Second

var errLeaving = errors.New("this worker is ending")

// activeRuns are the runs that have processes on this worker, the actions on their changes, and the lease under which
// both may go on.
type activeRuns struct {
	started core.Waker

	mu      sync.Mutex
	live    map[core.RunID]*activeRun
	actions map[actionID]activeAction
	until   time.Time
}

type activeRun struct {
	job string
	// isShellJob says that it only runs the shell commands that the owner wrote.
	isShellJob bool
	log        logCopy
}

func newActiveRuns() *activeRuns {
	return &activeRuns{
		started: core.NewWaker(), live: map[core.RunID]*activeRun{}, actions: map[actionID]activeAction{},
	}
}

func (a *activeRuns) renew(until time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.until = until
}

// snapshot lists the runs, and says whether the lease is over by either clock: the wall clock can
// be set back, and the other stands still while the machine sleeps.
func (a *activeRuns) snapshot() (live map[core.RunID]*activeRun, expired bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	return maps.Clone(a.live), now.After(a.until) || now.Round(0).After(a.until)
}

func (a *activeRuns) get(id core.RunID) *activeRun {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.live[id]
}

func (a *activeRuns) add(id core.RunID, run *activeRun) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.live[id] = run
	a.started.Wake()
}

func (a *activeRuns) remove(id core.RunID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.live, id)
}

// ShellJobOf names the job of a live run, and reports whether the run only runs the shell commands that the owner
// wrote.
func (w *Worker) ShellJobOf(id core.RunID) (job string, isShellJob bool) {
	if run := w.runs.get(id); run != nil {
		return run.job, run.isShellJob
	}
	return "", false
}

func (w *Worker) handleOrder(ctx context.Context, conn *connection, order core.Order, at cursor) error {
	switch {
	case order.Start != nil:
		return w.start(ctx, conn, order, at)
	case order.Change != nil:
		return w.beginAction(ctx, conn, order)
	case order.RequestResult != nil, order.Grants != nil:
		// An order that allows something may have waited long. A heartbeat first learns whether the run has been
		// stopped since.
		if _, err := w.sendHeartbeat(ctx, conn, nil); err != nil {
			return err
		}
	}
	w.SendOrder(order)
	return nil
}

// start claims a run and, if the daemon confirms it, stores it as active before any of its processes exists.
func (w *Worker) start(ctx context.Context, conn *connection, order core.Order, at cursor) error {
	if w.leaving.Load() {
		<-ctx.Done()
		return errLeaving
	}
	answer, err := w.sendHeartbeat(ctx, conn, &claim{Run: order.Run, Order: at.Last})
	if err != nil {
		return err
	}
	// Every heartbeat must list the run, as claimed or as active, so none may be sent in between.
	w.heartbeatMu.Lock()
	defer w.heartbeatMu.Unlock()
	if answer.Confirmed {
		if err := w.Store.Update(func(tx *core.Tx) error {
			activeRunTable(tx).Put(order.Run)
			cursorTable(tx).Put(at)
			return nil
		}); err != nil {
			return err
		}
		cfg := w.Live.Current()
		order.Start = new(local(cfg, *order.Start))
		isShellJob := cfg.RunsCommands(order.Start.Agent) && len(order.Start.Ancestors) == 0
		w.runs.add(order.Run, &activeRun{job: order.Start.Job, isShellJob: isShellJob})
		w.SendOrder(order)
	}
	w.claiming = 0
	return nil
}

// HandleUpdate takes an update from this machine's runner. It returns once the update is stored.
func (w *Worker) HandleUpdate(update core.Update) {
	run := w.runs.get(update.Run)
	// Whoever reads a request or a result may want the log that led to it.
	if run != nil && (update.Request != nil || update.End != nil) {
		w.sendLog(update.Run, &run.log)
	}
	if run != nil && update.End != nil {
		run.log.close()
	}
	if update.Change != nil {
		w.sendActionLog(update.Run)
	}
	for retry := (retrier{}); ; retry.wait(context.Background(), nil) {
		err := w.enqueue(workerMessage{Update: &update})
		w.Troubles.Check(trouble.Condition{Name: "updates", Trouble: core.Say("nats.update_not_stored")}, err)
		if err == nil || w.leaving.Load() {
			return
		}
		w.SendOrder(core.Order{Run: update.Run, Stop: new(core.Say("stop.store"))})
	}
}

// enqueue puts a message in the outbox. If it is a run's last, the same transaction removes the run from the
// active ones.
func (w *Worker) enqueue(message workerMessage) error {
	ended := message.Lost
	if message.Update != nil && message.Update.End != nil {
		ended = message.Update.Run
	}
	// A log or a file can be megabytes long, so it is encoded before the store's writer is taken.
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	err = w.Store.Update(func(tx *core.Tx) error {
		if ended != 0 {
			activeRunTable(tx).Delete(ended)
		}
		if message.Update != nil && message.Update.Change != nil {
			result := *message.Update.Change
			w.rememberAnswer(tx, result)
			tx.OnCommit(func() { w.runs.removeAction(actionID{result.Change, result.Number}) })
		}
		w.outbox.put(tx, w.Name, data, message.Mail != nil)
		return nil
	})
	if err == nil && ended != 0 {
		w.runs.remove(ended)
		w.removeLog(ended)
	}
	return err
}

func (w *Worker) enqueueLost() error {
	lost, err := core.Read(w.Store, func(tx *core.Tx) []core.RunID {
		return slices.Collect(activeRunTable(tx).All())
	})
	for _, id := range lost {
		slog.Info("a run was cut short when the worker last ended", "run", id)
		w.sendLog(id, &logCopy{})
		err = errors.Join(err, w.enqueue(workerMessage{Lost: id}))
	}
	return err
}

// watchRuns interrupts the runs and actions when the lease is over, and until then sends the runs' logs to the daemon.
// With neither it only waits for one.
func (w *Worker) watchRuns(ctx context.Context) {
	for sleep(ctx, watchInterval, nil) {
		live, expired := w.runs.snapshot()
		actions := w.runs.stoppable()
		w.Busy(len(live)+len(actions) > 0)
		for _, action := range actions {
			if expired {
				w.SendOrder(core.Order{Run: action.Run, Interrupt: new(core.Say("nats.lease_over"))})
			}
		}
		c, _ := w.currentLink()
		for id, run := range live {
			if expired {
				w.SendOrder(core.Order{Run: id, Interrupt: new(core.Say("nats.lease_over"))})
			} else if c != nil {
				w.sendLog(id, &run.log)
			}
		}
		if len(live)+len(actions) == 0 {
			select {
			case <-w.runs.started:
			case <-ctx.Done():
			}
		}
	}
}
