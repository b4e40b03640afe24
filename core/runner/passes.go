package runner

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
)

// passGrace is how long an unused pass outlasts its action, for a command that went to the background.
const passGrace = time.Minute

// passes remember the git and gh commands of the actions that were just allowed. A door judges what really happens, and
// without them it would ask about the same thing again.
type passes struct {
	mu   sync.Mutex
	open []*pass
}

// pass is one allowed action.
type pass struct {
	action    core.Action
	announced []*policy.Announcement
	// answered is the verdict on the action if the owner was asked, and otherwise Allow.
	answered core.Verdict
	isUsed   bool
	// finished is zero while the action goes on.
	finished time.Time
}

// issuePass notes an allowed action. Call finish once that has ended.
func (r *run) issuePass(action core.Action, decided decision) (finish func()) {
	if !strings.Contains(action.Command, "git") && !strings.Contains(action.Command, "gh") {
		return nil
	}
	issued := &pass{action: action, announced: policy.Announcements(action), answered: decided.verdict}
	if len(issued.announced) == 0 {
		return nil
	}
	all := &r.passes
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = keepLast(append(slices.DeleteFunc(all.open, (*pass).isOver), issued), maxOpenActions)
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		issued.finished = time.Now()
	}
}

func (p *pass) isOver() bool {
	return !p.finished.IsZero() && (p.isUsed || time.Since(p.finished) > passGrace)
}

// hasPass reports whether each command of a door's action is allowed by itself, or was announced by an allowed action.
func (r *run) hasPass(action core.Action) bool {
	if action.Route != core.ThroughDoor || action.Outgoing != nil && r.evaluator.withholds(action.Outgoing) {
		return false
	}
	r.passes.mu.Lock()
	defer r.passes.mu.Unlock()
	var used []*pass
	commands := policy.Announcements(action)
	for _, actual := range commands {
		part := action
		part.Command = actual.Text()
		assessed := r.evaluator.evaluate(part)
		if assessed.Verdict == core.Allow {
			continue
		}
		at := slices.IndexFunc(r.passes.open, func(one *pass) bool {
			return !one.isOver() && r.passCovers(one, actual, assessed.Evaluation)
		})
		if at < 0 {
			return false
		}
		used = append(used, r.passes.open[at])
	}
	for _, one := range used {
		one.isUsed = true
	}
	return len(used) > 0
}

// passCovers reports whether the verdict on a door's command says nothing that was not known when the pass was issued.
func (r *run) passCovers(issued *pass, actual *policy.Announcement, verdict core.Evaluation) bool {
	return verdict.Verdict != core.Deny && slices.ContainsFunc(issued.announced, func(said *policy.Announcement) bool {
		isNews := func(part core.EvaluatedPart) bool {
			switch {
			case !part.Verdict.StricterThan(issued.answered):
				return false
			case part.Rule.Text != "":
				return !said.IsNamedBy(part.Rule)
			}
			// A word that was unknown has turned out to be dangerous.
			return part.Verdict == core.Serious && !said.IsExact()
		}
		return !slices.ContainsFunc(verdict.Parts, isNews) && r.holdsAtDoor(issued, said) &&
			said.Covers(actual, r.dir, r.evaluator.place)
	})
}

// holdsAtDoor reports whether a command was allowed by more than the rule Local, which lets nothing out.
func (r *run) holdsAtDoor(issued *pass, said *policy.Announcement) bool {
	if issued.answered != core.Allow {
		return true
	}
	action := issued.action
	action.Route = core.ThroughDoor
	assessed := r.evaluator.evaluate(action)
	isSaid := func(part core.EvaluatedPart) bool { return part.Text == r.forOwner(said.Text()) }
	isNotAllowed := func(part core.EvaluatedPart) bool {
		return isSaid(part) && (part.Verdict != core.Allow || !said.KeepsAllowance(part.Rule))
	}
	return (assessed.Verdict == core.Allow || slices.ContainsFunc(assessed.Parts, isSaid)) &&
		!slices.ContainsFunc(assessed.Parts, isNotAllowed)
}
