package runner

import (
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
)

// family is what the runs that share a private copy know of each other.
type family struct {
	// hasCopy says that the run works in a copy, and not in the owner's folder.
	hasCopy atomic.Bool
	// children are the runs that have joined this one, at any depth. isClosed refuses more. Runner.mu guards both.
	children []*run
	isClosed bool
}

func parentEnded() *ending {
	return &ending{Status: core.RunStopped, Reason: core.Say("stop.parent_ended")}
}

// joinParent ties a child to the run that holds its change, and reports whether that run works in a copy.
func (r *Runner) joinParent(child *run) (inCopy bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, one := range r.live {
		assigned := one.assignment.Copy
		if assigned != nil && assigned.Change == child.assignment.Copy.Change &&
			!one.isChild() && !one.family.isClosed {
			one.family.children = append(one.family.children, child)
			return one.family.hasCopy.Load(), nil
		}
	}
	return false, parentEnded()
}

// endChildren returns once no child of a run that has been halted can change its copy. The engine would stop them too,
// but only after the copy has been read.
func (r *run) endChildren() {
	r.runner.mu.Lock()
	children := r.family.children
	r.family.isClosed = true
	r.runner.mu.Unlock()
	end := parentEnded()
	if r.outcome().Status == core.RunInterrupted {
		end = r.outcome()
	}
	for _, child := range children {
		child.halt(end)
	}
	for _, child := range children {
		<-child.finished
	}
}
