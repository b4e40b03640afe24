package jobedit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/policy"
)

// Version is the config file on one side of an edit: as it is written, and as it resolves.
type Version struct {
	Draft  *config.Draft
	Config *config.Config
}

// Warnings says what follows from an edit of a job that its text does not show. They begin with its SideEffects.
func Warnings(old, next Version, edit core.Edit) []core.Phrase {
	warnings := SideEffects(old, next, edit)
	known := slices.Concat(old.Config.Warnings, old.Config.Unreadable)
	for _, problem := range slices.Concat(next.Config.Warnings, next.Config.Unreadable) {
		if !slices.ContainsFunc(known, problem.SaysTheSameAs) {
			warnings = append(warnings, problem.Text)
		}
	}
	was, existed := old.Config.Job(edit.Job)
	job, exists := next.Config.Job(edit.Job)
	if !exists {
		return warnings
	}
	if !existed {
		was = &core.Job{}
	}
	if job.Schedule != nil && job.Schedule.Next(edit.At).IsZero() {
		warnings = append(warnings, core.Say("edit.never_fires"))
	}
	return append(warnings, policy.Warnings(core.Rules{Allow: newAllowRules(was, job)})...)
}

// SideEffects says what an edit changes in a job through an anchor or a default. So they can differ when the same
// edit is made later, although the job's own text is as it was.
func SideEffects(old, next Version, edit core.Edit) (effects []core.Phrase) {
	was, existed := old.Config.Job(edit.Job)
	job, exists := next.Config.Job(edit.Job)
	if !existed || !exists {
		return nil
	}
	for _, keys := range edit.Keys {
		effects = append(effects, old.inherited(core.Say("edit.drops_inherited"), job.Name, keys)...)
		effects = append(effects, next.inherited(core.Say("edit.gets_inherited"), job.Name, keys)...)
	}
	switch isLand := func(keys []string) bool { return keys[0] == "land" }; {
	case was.Copy.Land == job.Copy.Land:
	case !slices.ContainsFunc(edit.Keys, isLand):
		effects = append(effects, core.Say("edit.also_lands").WithPhrase("Landing", Landing(job)))
	case job.Copy.Land != core.LandReview:
		effects = append(effects, Landing(job))
	}
	if stepsWithoutSandbox(job) > stepsWithoutSandbox(was) || job.HasOnlyCommands() && !was.HasOnlyCommands() {
		effects = append(effects, core.Say("job.no_sandbox"))
	}
	if job.Dir != was.Dir && job.Dir == filepath.Dir(next.Config.Path) {
		effects = append(effects, core.Say("edit.in_config_folder").With("Dir", job.Dir))
	}
	return effects
}

// inherited completes a phrase about a value that a job has from an anchor. It gives none for a value of its own.
func (v Version) inherited(phrase core.Phrase, job string, keys []string) []core.Phrase {
	const longest = 220
	value := v.Draft.Inherited(config.JobPath(job, keys...)...)
	if value.IsZero() {
		return nil
	}
	text := literal.Line(v.Config.Mask(value.Inline()), longest)
	return []core.Phrase{phrase.With("Key", strings.Join(keys, ".")).With("Value", text)}
}

func stepsWithoutSandbox(job *core.Job) (count int) {
	for _, step := range job.Steps {
		if step.Sandbox.Off {
			count++
		}
	}
	return count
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
