package squad

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/scene"
)

// The limits of a squad.
const (
	MaxDepth = 3
	// MaxWidth bounds one run's unfinished children, and MaxSize all the children of a squad.
	MaxWidth = 8
	MaxSize  = 32
)

// Ancestors lists a run's parents, nearest first.
func Ancestors(s *scene.Scene, run core.Run) (ancestors []core.Run) {
	for run.Parent != 0 {
		run, _ = s.Runs().Get(run.Parent)
		ancestors = append(ancestors, run)
	}
	return ancestors
}

func isAncestor(s *scene.Scene, ancestor, run core.Run) bool {
	return slices.ContainsFunc(Ancestors(s, run), func(other core.Run) bool { return other.ID == ancestor.ID })
}

func children(s *scene.Scene, parent core.Run) (found []core.Run) {
	for run := range s.Runs().In(core.RunsOfSquad(parent.Squad)) {
		if run.Parent == parent.ID {
			found = append(found, run)
		}
	}
	return found
}

// StartChild queues a run under a parent. It works in the same folder on the same machine, under
// the parent's rules.
func StartChild(s *scene.Scene, parent core.Run, call core.ChildCall) (core.Run, error) {
	job, err := jobOf(s, parent)
	if err != nil {
		return core.Run{}, err
	}
	child := core.Run{
		Job: parent.Job, Cause: core.ByParent, Status: core.RunQueued, Created: s.Now,
		Squad: parent.Squad, Parent: parent.ID, Depth: parent.Depth + 1, Step: parent.Step, Name: call.Name,
		Attended: parent.Attended, Origin: parent.Origin, Host: parent.Host,
		Agent: cmp.Or(call.Agent, parent.Agent), Model: call.Model, FollowUps: parent.FollowUps,
		Errand: core.Errand{Prompt: call.Prompt, Allow: call.Allow, MaxCost: max(call.MaxCost, 0)},
	}
	if child.Agent == parent.Agent {
		child.Model = cmp.Or(call.Model, parent.Model)
	}
	// A parent with no window left may still finish, but does not wait for days on a child's usage limit.
	if child.NotAfter = parent.NotAfter; !s.Now.Before(parent.NotAfter) {
		child.NotAfter = s.Now.Add(job.Window)
	}
	if err := checkChild(s, parent, child); err != nil {
		return child, err
	}
	return s.AddRun(child), nil
}

func checkChild(s *scene.Scene, parent, child core.Run) error {
	width, size := 0, 0
	for run := range s.Runs().In(core.RunsOfSquad(parent.Squad)) {
		if run.Cause == core.ByParent {
			size++
		}
		if run.Parent == parent.ID && !run.Status.HasEnded() {
			width++
		}
	}
	profile, known := s.Config.Agents[child.Agent]
	// The policy cannot bind an observed agent, so only the owner may put one to work.
	unbound := (profile.Observed || profile.Type == core.ACPAgent) && child.Agent != parent.Agent
	switch {
	case strings.TrimSpace(child.Errand.Prompt) == "":
		return core.Say("error.no_text")
	case !known || unbound || s.IsShell(child.Agent):
		return core.Say("error.child_agent").With("Agent", child.Agent)
	case child.Depth > MaxDepth:
		return core.Say("error.child_depth").Counting(MaxDepth)
	case width >= MaxWidth:
		return core.Say("error.child_width").Counting(MaxWidth)
	case size >= MaxSize:
		return core.Say("error.squad_size").Counting(MaxSize)
	}
	for _, rule := range child.Errand.Allow {
		if err := policy.CheckRule(rule); err != nil {
			return err
		}
	}
	return nil
}
