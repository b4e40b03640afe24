package runner

import (
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner/checkout"
)

const (
	// maxDone is how many of its last actions a run hands over.
	maxDone = 30
	// maxUnderWay bounds what is kept for a plugin that never says that an action has finished.
	maxUnderWay = 256
)

// deeds is what a run has done beyond reading.
type deeds struct {
	mu       sync.Mutex
	acted    bool
	done     []string
	underWay []deed
}

// deed is an action that has begun and not finished.
type deed struct {
	key  actionKey
	call core.CallID
	// span is nil for an action that cannot change a checkout.
	span *checkout.Span
}

func (r *run) began(action core.Action, decided decision) {
	line := r.secrets.line(describe(action))
	r.progress.setActivity(line)
	changes := !decided.read && len(action.Questions) == 0
	if !changes && decided.call == 0 {
		return
	}
	begun := deed{key: keyOf(action), call: decided.call}
	switch {
	case !changes || r.checkout == nil:
	case decided.unasked:
		begun.span = r.checkout.Noticed(action)
	default:
		begun.span = r.checkout.Begin(action)
	}
	d := &r.deeds
	d.mu.Lock()
	defer d.mu.Unlock()
	if changes {
		d.acted, d.done = true, keepLast(append(d.done, line), maxDone)
	}
	d.underWay = keepLast(append(d.underWay, begun), maxUnderWay)
}

func (r *run) finished(action core.Action) {
	key, d := keyOf(action), &r.deeds
	d.mu.Lock()
	defer d.mu.Unlock()
	at := slices.IndexFunc(d.underWay, func(one deed) bool { return one.key == key })
	if at < 0 {
		return
	}
	ended := d.underWay[at]
	d.underWay = slices.Delete(d.underWay, at, at+1)
	if ended.span != nil {
		r.checkout.Finish(ended.span)
	}
	if ended.call != 0 {
		r.updates.send(core.Update{Performed: ended.call})
	}
}

func (d *deeds) markActed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.acted = true
}

func (d *deeds) summary() (acted bool, done []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.acted, slices.Clone(d.done)
}
