package cards

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
)

// PressEdit has a job's name. The detail is empty, or a key, or a key, an equals sign and a value.
const PressEdit core.Verb = "edit"

// LastKey is the name of a key of a job, without the section or the step that it is in.
func LastKey(path string) string {
	return strings.ToLower(strings.TrimRight(path[strings.LastIndex(path, ".")+1:], ":="))
}

// HintFor says in a few words what to type for a key.
func HintFor(path string) core.Phrase {
	key := LastKey(path)
	switch shape := config.ShapeOf(key); {
	case slices.Contains([]string{"schedule", "dir", "model", "max_cost"}, key):
		return core.Say("hint." + key)
	case shape == config.Prompt:
		return core.Say("hint.prompt")
	case shape == config.Rules:
		return core.Say("hint.rule")
	case shape == config.Commands:
		return core.Say("hint.command")
	}
	return core.Say("hint.value")
}

// KeyButtons has a PressEdit for each key of a job that is often changed.
func (s *Sheet) KeyButtons(job api.JobDetails) (all []core.Button) {
	offer := func(key, step string) {
		label := Dotted(s.Say(core.Say("key."+LastKey(key))), literal.Line(step, 12))
		all = append(all, core.Button{Label: label, Press: core.Press{Verb: PressEdit, Target: job.Name, Detail: key}})
	}
	offer("schedule", "")
	hasModel := false
	for _, step := range job.Steps {
		key := "run"
		if len(step.Commands) == 0 {
			key, hasModel = "prompt", true
		}
		if step.Name != "" {
			key = "steps." + strconv.Itoa(step.Number) + "." + key
		}
		offer(key, step.Name)
	}
	keys := []string{"dir"}
	if hasModel {
		keys = []string{"model", "allow", "deny", "dir", "max_cost"}
	}
	if job.Land != "" {
		keys = append(keys, "land", "verify")
	}
	for _, key := range keys {
		offer(key, "")
	}
	return all
}
