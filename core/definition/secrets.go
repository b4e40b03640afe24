package definition

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// referenceStart begins what is stored in place of a secret. No command or path can hold its first byte.
const referenceStart = "\x00secret:"

var errSecretGone = core.Say("error.secret_gone")

// reference tells a secret from the config's few others. Its 24 bits do not give a random token away, but whoever has
// the store can use them to test guesses at a weak password.
func reference(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return referenceStart + hex.EncodeToString(digest[:3]) + "\x00"
}

func withoutSecrets(kept core.Definition, secrets []string) core.Definition {
	return mapTexts(kept, func(text string) string {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				text = strings.ReplaceAll(text, secret, reference(secret))
			}
		}
		return text
	})
}

// withSecrets undoes withoutSecrets. The reference to a secret that has left the config stays.
func withSecrets(kept core.Definition, secrets []string) core.Definition {
	return mapTexts(kept, func(text string) string {
		for _, secret := range secrets {
			if strings.Contains(text, referenceStart) {
				text = strings.ReplaceAll(text, reference(secret), secret)
			}
		}
		return text
	})
}

func lacksSecret(kept core.Definition) (lacks bool) {
	mapTexts(kept, func(text string) string {
		lacks = lacks || strings.Contains(text, referenceStart)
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
