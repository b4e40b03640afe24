package jobedit

import (
	"reflect"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/policy"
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
	if old.Copy.Private && next.Copy.Land == core.LandReview {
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

// Warnings says what follows from an edit of a job that its text does not show.
func Warnings(old, next *config.Config, edit core.Edit) (warnings []core.Phrase) {
	for _, problem := range slices.Concat(next.Warnings, next.Unreadable) {
		if !slices.ContainsFunc(slices.Concat(old.Warnings, old.Unreadable), problem.SaysTheSameAs) {
			warnings = append(warnings, problem.Text)
		}
	}
	was, existed := old.Job(edit.Job)
	job, exists := next.Job(edit.Job)
	if !exists {
		return warnings
	}
	if !existed {
		was = &core.Job{}
	}
	isLand := func(keys []string) bool { return keys[0] == "land" }
	if existed && was.Copy.Land != job.Copy.Land && !slices.ContainsFunc(edit.Keys, isLand) {
		warnings = append(warnings, core.Say("edit.also_lands").WithPhrase("Landing", Landing(job)))
	}
	if job.Schedule != nil && job.Schedule.Next(edit.At).IsZero() {
		warnings = append(warnings, core.Say("edit.never_fires"))
	}
	return append(warnings, policy.Warnings(core.Rules{Allow: newAllowRules(was, job)})...)
}

func newAllowRules(old, next *core.Job) (added []core.Rule) {
	var known []core.Rule
	for _, step := range old.Steps {
		known = append(known, step.Rules.Allow...)
	}
	for _, step := range next.Steps {
		for _, rule := range step.Rules.Allow {
			if !isSubset([]core.Rule{rule}, known) {
				added, known = append(added, rule), append(known, rule)
			}
		}
	}
	return added
}

// Landing says in a sentence what becomes of a job's work.
func Landing(job *core.Job) core.Phrase {
	if !job.Copy.Private {
		return core.Say("job.in_place")
	}
	return core.Say("job.land_" + string(job.Copy.Land))
}
