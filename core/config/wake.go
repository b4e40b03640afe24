package config

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Wakes reports whether a job or the report asks for the machine to be woken.
func (c *Config) Wakes() bool {
	return c.WakeReport || slices.ContainsFunc(c.Jobs, func(job *core.Job) bool { return job.Wake })
}
