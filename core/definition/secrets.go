package definition

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

var errSecretGone = core.Say("error.secret_gone")

func withoutSecrets(kept core.Definition, secrets []string) core.Definition {
	return mapTexts(kept, func(text string) string { return config.WithoutSecrets(text, secrets) })
}

func withSecrets(kept core.Definition, secrets []string) core.Definition {
	return mapTexts(kept, func(text string) string { return config.WithSecrets(text, secrets) })
}

func lacksSecret(kept core.Definition) (lacks bool) {
	mapTexts(kept, func(text string) string {
		lacks = lacks || config.LacksSecret(text)
		return text
	})
	return lacks
}

// mapTexts gives a copy of a definition in which each free text has been changed.
func mapTexts(kept core.Definition, change func(string) string) core.Definition {
	list := func(rules []core.Rule) []core.Rule {
		rules = slices.Clone(rules)
		for i := range rules {
			rules[i].Text = change(rules[i].Text)
		}
		return rules
	}
	lists := func(r core.Rules) core.Rules {
		return core.Rules{Allow: list(r.Allow), Ask: list(r.Ask), Serious: list(r.Serious), Deny: list(r.Deny)}
	}
	job := &kept.Job
	texts := []*string{&job.Dir, &job.WrittenDir, &job.NotesDir, &job.If, &job.Copy.Setup, &job.Copy.Verify}
	for _, text := range texts {
		*text = change(*text)
	}
	if job.Judge != nil {
		job.Judge = new(*job.Judge)
		job.Judge.MayAllow, job.Judge.Guidance = list(job.Judge.MayAllow), change(job.Judge.Guidance)
	}
	kept.CommonAllow, job.TeamRules, job.Steps = list(kept.CommonAllow), lists(job.TeamRules), slices.Clone(job.Steps)
	for i := range job.Steps {
		step := &job.Steps[i]
		step.Prompt, step.Rules, step.Commands = change(step.Prompt), lists(step.Rules), slices.Clone(step.Commands)
		for j := range step.Commands {
			step.Commands[j].Line = change(step.Commands[j].Line)
		}
	}
	return kept
}
