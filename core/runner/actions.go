package runner

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

const (
	// maxDone is how many of a run's last actions are passed on to a run that continues it.
	maxDone = 30
	// maxOpenActions bounds what is kept for a plugin that never says that an action has finished.
	maxOpenActions = 256
)

// actionHistory records the actions of a run that may have changed something.
type actionHistory struct {
	mu sync.Mutex
	// acted says that the run may have changed something, so that starting it over is not harmless.
	acted bool
	// done has one line for each of the last such actions.
	done []string
	// changes counts all such actions, and allowed every action but the use of Veglia's own tools.
	changes, allowed int
	open             []openAction
	// commands counts those of the run list that were begun.
	commands int
	// lastSaid is the agent's last message, unless an action came after it.
	lastSaid string
}

// openAction is an action that has begun and not finished.
type openAction struct {
	key actionKey
	// call is the request that allowed the action, or zero if it needed none.
	call core.CallID
	// span is nil for an action that cannot change a checkout.
	span *checkout.Span
	// done is the decision's.
	done func()
}

// recordStart notes that an action was allowed, or that the agent took it without asking.
func (r *run) recordStart(action core.Action, decided decision) {
	line := r.lineOf(action)
	r.progress.setActivity(line)
	r.actions.countAllowed(action)
	changes := !decided.read && len(action.Questions) == 0
	if !changes && decided.call == 0 && decided.done == nil {
		return
	}
	begun := openAction{key: keyOf(action), call: decided.call, done: decided.done}
	switch {
	case !changes || r.checkout == nil:
	case decided.unasked:
		begun.span = r.checkout.BeginLate(action)
	default:
		begun.span = r.checkout.Begin(action)
	}
	history := &r.actions
	history.mu.Lock()
	defer history.mu.Unlock()
	if changes {
		history.acted, history.done = true, keepLast(append(history.done, line), maxDone)
		history.changes++
	}
	if history.open = append(history.open, begun); len(history.open) > maxOpenActions {
		history.open[0].release()
		history.open = history.open[1:]
	}
}

func (a openAction) release() {
	if a.done != nil {
		a.done()
	}
}

// recordFinish notes that an action has ended. If a request allowed it, the engine is told, so that after a
// crash the action is not listed among those that may or may not have taken effect.
func (r *run) recordFinish(action core.Action) {
	key, history := keyOf(action), &r.actions
	history.mu.Lock()
	defer history.mu.Unlock()
	at := slices.IndexFunc(history.open, func(one openAction) bool { return one.key == key })
	if at < 0 {
		return
	}
	ended := history.open[at]
	history.open = slices.Delete(history.open, at, at+1)
	ended.release()
	if ended.span != nil {
		r.checkout.Finish(ended.span)
	}
	if ended.call != 0 {
		r.updates.send(core.Update{Performed: ended.call})
	}
}

func (history *actionHistory) markActed() {
	history.mu.Lock()
	defer history.mu.Unlock()
	history.acted = true
}

func (history *actionHistory) countAllowed(action core.Action) {
	history.mu.Lock()
	defer history.mu.Unlock()
	history.lastSaid = ""
	if !strings.HasPrefix(action.Tool, core.OwnToolPrefix) {
		history.allowed++
	}
	if action.Listed != "" {
		history.commands++
	}
}

func (history *actionHistory) recordSaid(message string) {
	history.mu.Lock()
	defer history.mu.Unlock()
	history.lastSaid = message
}

// actionSummary is what a run has done. Its fields are those of actionHistory.
type actionSummary struct {
	acted            bool
	done             []string
	changes, allowed int
	commands         int
	lastSaid         string
}

func (history *actionHistory) summary() actionSummary {
	history.mu.Lock()
	defer history.mu.Unlock()
	done := slices.Clone(history.done)
	if earlier := history.changes - len(done); earlier > 0 {
		done = slices.Insert(done, 0, fmt.Sprintf("(%d earlier actions are not listed)", earlier))
	}
	return actionSummary{history.acted, done, history.changes, history.allowed, history.commands, history.lastSaid}
}
