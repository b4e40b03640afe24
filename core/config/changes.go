package config

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// JobsRemovedIn names the jobs that a newer config no longer has, in any case of their letters.
func (c *Config) JobsRemovedIn(next *Config) []string {
	return slices.DeleteFunc(c.JobNames(), func(name string) bool {
		_, found := next.Job(name)
		return found
	})
}

// isReducedIn reports whether a newer config has fewer of the things that a file loses when it is cut: jobs, chats,
// steps, commands, prohibitions and limits.
func (c *Config) isReducedIn(next *Config) bool {
	if len(next.Chats) < len(c.Chats) || prohibitions(next.Rules) < prohibitions(c.Rules) ||
		next.DailyBudget == 0 && c.DailyBudget > 0 {
		return true
	}
	return slices.ContainsFunc(c.Jobs, func(job *core.Job) bool {
		kept, found := next.Job(job.Name)
		return !found || isReduced(job, kept)
	})
}

func isReduced(job, next *core.Job) bool {
	if len(next.Steps) < len(job.Steps) || next.MaxCost == 0 && job.MaxCost > 0 || next.If == "" && job.If != "" ||
		isLoosened(job.Copy, next.Copy) {
		return true
	}
	for i, step := range job.Steps {
		kept := next.Steps[i]
		if len(kept.Commands) < len(step.Commands) || prohibitions(kept.Rules) < prohibitions(step.Rules) {
			return true
		}
	}
	return false
}

// isLoosened reports whether a job's work would get further, or be checked less, before the owner sees it.
func isLoosened(old, next core.CopySettings) bool {
	if !old.Private {
		return false
	}
	landsFurther := next.Land != old.Land && next.Land != core.LandReview && old.Land != core.LandPush
	isShorter := len(next.Verify) < len(old.Verify) && strings.HasPrefix(old.Verify, next.Verify)
	return !next.Private || landsFurther || isShorter
}

func prohibitions(rules core.Rules) int { return len(rules.Ask) + len(rules.Serious) + len(rules.Deny) }

// ReadsMoreThan reports whether the config takes a value from a variable or a file where an older one did not.
func (c *Config) ReadsMoreThan(old *Config) bool {
	return usesMore(c.variableUses, old.variableUses) || usesMore(c.fileUses, old.fileUses)
}

func usesMore(uses, old map[string]int) bool {
	for name, count := range uses {
		if count > old[name] {
			return true
		}
	}
	return false
}
