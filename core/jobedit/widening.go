package jobedit

import (
	"reflect"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Widens reports whether a job may do more, or other things, after an edit than before. It compares what the two
// resolve to, since one key can change the default of another. Whatever is not known to be harmless counts.
func Widens(before, next *core.Job) bool {
	old := new(*before)
	old.Schedule = nil
	if len(old.Steps) != len(next.Steps) {
		return true
	}
	same := *next
	same.Schedule, same.Zone, same.CatchUp, same.Window = old.Schedule, old.Zone, old.CatchUp, old.Window
	same.Wait, same.Wake, same.Hours, same.Notify = old.Wait, old.Wake, old.Hours, old.Notify
	same.Timeout, same.IdleTimeout, same.ApprovalTimeout = old.Timeout, old.IdleTimeout, old.ApprovalTimeout
	same.TeamRules, same.Fault, same.Steps = old.TeamRules, old.Fault, slices.Clone(next.Steps)
	if next.MaxCost > 0 && (old.MaxCost == 0 || next.MaxCost < old.MaxCost) {
		same.MaxCost = old.MaxCost
	}
	// A job that does not require its copy works in the folder itself where it can have none.
	if old.Copy.Private && next.Copy.Land == core.LandReview && (next.Copy.IsRequired || !old.Copy.IsRequired) {
		same.Copy.Land, same.Copy.IsRequired = old.Copy.Land, old.Copy.IsRequired
	}
	if old.Judge != nil && next.Judge != nil && isSubset(next.Judge.MayAllow, old.Judge.MayAllow) {
		same.Judge = new(*next.Judge)
		same.Judge.MayAllow = old.Judge.MayAllow
	}
	for i, was := range old.Steps {
		step := &same.Steps[i]
		if !isSubset(step.Rules.Allow, was.Rules.Allow) || !isSubset(was.Rules.Ask, step.Rules.Ask) ||
			!isSubset(was.Rules.Serious, step.Rules.Serious) || !isSubset(was.Rules.Deny, step.Rules.Deny) {
			return true
		}
		step.Prompt, step.Model, step.Rules = was.Prompt, was.Model, was.Rules
	}
	return !reflect.DeepEqual(&same, old)
}

// isSubset goes by the rules' texts, since an edit moves their lines.
func isSubset(rules, others []core.Rule) bool {
	return !slices.ContainsFunc(rules, func(rule core.Rule) bool {
		return !slices.ContainsFunc(others, func(other core.Rule) bool { return other.Text == rule.Text })
	})
}
