package config

import (
	"slices"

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
	if len(next.Steps) < len(job.Steps) || next.MaxCost == 0 && job.MaxCost > 0 || next.If == "" && job.If != "" {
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

func prohibitions(rules core.Rules) int { return len(rules.Ask) + len(rules.Serious) + len(rules.Deny) }
