package squad

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/txn"
)

// The limits of a squad.
const (
	MaxDepth = 3
	// MaxWidth bounds one run's unfinished children, and MaxSize all the children of a squad.
	MaxWidth = 8
	MaxSize  = 32
)

// Ancestors lists a run's parents, nearest first.
func Ancestors(tx *txn.Tx, run core.Run) (ancestors []core.Run) {
	for run.Parent != 0 {
		run, _ = tx.Runs().Get(run.Parent)
		ancestors = append(ancestors, run)
	}
	return ancestors
}

func isAncestor(tx *txn.Tx, ancestor, run core.Run) bool {
	return slices.ContainsFunc(Ancestors(tx, run), func(other core.Run) bool { return other.ID == ancestor.ID })
}

func children(tx *txn.Tx, parent core.Run) (found []core.Run) {
	for run := range tx.Runs().In(core.RunsOfSquad(parent.Squad)) {
		if run.Parent == parent.ID {
			found = append(found, run)
		}
	}
	return found
}

// StartChild queues a run under a parent. It works in the same folder on the same machine, under
// the parent's rules.
func StartChild(tx *txn.Tx, parent core.Run, call core.ChildCall) (core.Run, error) {
	job, err := definition.Of(tx, parent)
	if err != nil {
		return core.Run{}, err
	}
	child := newRun(tx, core.ByParent, parent)
	child.Parent, child.Depth, child.Name = parent.ID, parent.Depth+1, call.Name
	child.Agent, child.Model = cmp.Or(call.Agent, parent.Agent), call.Model
	if child.Agent == parent.Agent {
		child.Model = cmp.Or(call.Model, parent.Model)
	}
	child.Params = core.RunParams{Prompt: call.Prompt, Allow: call.Allow, MaxCost: max(call.MaxCost, 0)}
	// A child is not one of the team's steps, and does not stand for the slot.
	child.Steps, child.Slot = 0, time.Time{}
	// When the parent's window is over, or it has none, the child gets one of its own. Otherwise the parent could
	// wait for days while the child is at a usage limit.
	if !tx.Now.Before(parent.NotAfter) {
		child.NotAfter = tx.Now.Add(job.Window)
	}
	if err := checkChild(tx, parent, child); err != nil {
		return child, err
	}
	return tx.AddRun(child), nil
}

func checkChild(tx *txn.Tx, parent, child core.Run) error {
	width, size := 0, 0
	for run := range tx.Runs().In(core.RunsOfSquad(parent.Squad)) {
		if run.Cause == core.ByParent {
			size++
		}
		if run.Parent == parent.ID && !run.Status.HasEnded() {
			width++
		}
	}
	profile, known := tx.Config.Agents[child.Agent]
	// The policy cannot bind an observed agent, so only the owner may put one to work.
	unbound := (profile.Observed || profile.Traits.ObservedOnly) && child.Agent != parent.Agent
	switch {
	case strings.TrimSpace(child.Params.Prompt) == "":
		return core.Say("error.no_text")
	case !known || unbound || tx.Config.RunsCommands(child.Agent):
		return core.Say("error.child_agent").With("Agent", child.Agent)
	case child.Depth > MaxDepth:
		return core.Say("error.child_depth").Counting(MaxDepth)
	case width >= MaxWidth:
		return core.Say("error.child_width").Counting(MaxWidth)
	case size >= MaxSize:
		return core.Say("error.squad_size").Counting(MaxSize)
	}
	for _, rule := range child.Params.Allow {
		if err := policy.CheckRule(rule); err != nil {
			return err
		}
	}
	return nil
}
