package nats

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// activeAction is an action on a change that this worker's runner has been given, and has not answered.
type activeAction struct {
	listedAction
	kind core.ChangeAction
	tip  string
}

// stoppable lists the actions that a stop or the end of the lease cancels.
func (a *activeRuns) stoppable() (listed []listedAction) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, action := range a.actions {
		if action.kind.CanBeStopped() {
			listed = append(listed, action.listedAction)
		}
	}
	return listed
}

func (a *activeRuns) addAction(action activeAction) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.actions[action.actionID] = action
	a.started.Wake()
}

func (a *activeRuns) action(id actionID) (activeAction, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	action, found := a.actions[id]
	return action, found
}

func (a *activeRuns) removeAction(id actionID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.actions, id)
}

// beginAction gives the runner an order about a change, once. An order that has been answered gets the same answer
// again: the daemon may already have that, and must not be told that a landing failed which a second try then does.
func (w *Worker) beginAction(ctx context.Context, conn *connection, order core.Order) error {
	if w.leaving.Load() {
		<-ctx.Done()
		return errLeaving
	}
	wanted := *order.Change
	wanted.Job, order.Change = local(w.Live.Current(), wanted.Job), &wanted
	if wanted.Action == core.ActionForget {
		w.SendOrder(order)
		return w.Store.Update(func(tx *core.Tx) error {
			answerTable(tx).Delete(wanted.Change)
			return nil
		})
	}
	action := activeAction{
		listedAction: listedAction{actionID{wanted.Change, wanted.Number}, order.Run},
		kind:         wanted.Action, tip: wanted.Revision.Tip(),
	}
	if _, isUnderWay := w.runs.action(action.actionID); isUnderWay {
		return nil
	}
	last, err := core.Read(w.Store, func(tx *core.Tx) actionAnswer {
		last, _ := answerTable(tx).Get(wanted.Change)
		return last
	})
	if err != nil {
		return err
	}
	if last.Result.Number == wanted.Number && last.Action == action.kind && last.Tip == action.tip {
		return w.enqueue(workerMessage{Update: &core.Update{Run: order.Run, Change: &last.Result}})
	}
	// The order may have waited long. A heartbeat renews the lease, and learns whether it has been stopped since.
	w.runs.addAction(action)
	answer, err := w.sendHeartbeat(ctx, conn, nil)
	if err != nil {
		w.runs.removeAction(action.actionID)
		return err
	}
	w.SendOrder(order)
	if at := slices.IndexFunc(answer.Stops, func(stop core.Order) bool { return stop.Run == order.Run }); at >= 0 {
		w.SendOrder(answer.Stops[at])
	}
	return nil
}

// rememberAnswer is called in the transaction that queues an action's result.
func (w *Worker) rememberAnswer(tx *core.Tx, result core.ChangeResult) {
	if action, found := w.runs.action(actionID{result.Change, result.Number}); found && action.kind.CanBeStopped() {
		answerTable(tx).Put(actionAnswer{Action: action.kind, Tip: action.tip, Result: result})
	}
}

// sendActionLog has the daemon add to a run's log what an action has written here after that run's end.
func (w *Worker) sendActionLog(run core.RunID) {
	if w.runs.get(run) != nil {
		// The file is still the run's own, and is sent as such.
		return
	}
	text, err := os.ReadFile(w.Live.Current().LogFile(run))
	if err == nil {
		err = w.enqueue(workerMessage{Log: &logChange{Run: run, Appends: true, Data: text}})
	}
	if err == nil {
		w.removeLog(run)
	} else if !errors.Is(err, fs.ErrNotExist) {
		w.Troubles.Record(logNotCopied(run, err))
	}
}
