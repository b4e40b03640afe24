package config

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// JobNames lists the jobs in the file's order.
func (c *Config) JobNames() []string {
	names := make([]string, len(c.Jobs))
	for i, job := range c.Jobs {
		names[i] = job.Name
	}
	return names
}

// WrittenDir returns the dir of a job that has a host key, exactly as written. The machine that runs the
// job resolves it.
func (c *Config) WrittenDir(job string) string { return c.writtenDirs[job] }

// Job finds a job by its exact name.
func (c *Config) Job(name string) (*core.Job, bool) {
	job, found := c.jobs[name]
	return job, found
}

// JobInAnyCase finds a job by its name, whatever the case of the letters.
func (c *Config) JobInAnyCase(name string) (*core.Job, bool) {
	if job, found := c.Job(name); found {
		return job, true
	}
	if at := slices.IndexFunc(c.Jobs, func(job *core.Job) bool { return strings.EqualFold(job.Name, name) }); at >= 0 {
		return c.Jobs[at], true
	}
	return nil, false
}

// FindJob is JobInAnyCase for a name that must be a job's. Its error is a phrase with the nearest name.
func (c *Config) FindJob(typed string) (*core.Job, error) {
	if job, found := c.JobInAnyCase(typed); found {
		return job, nil
	}
	return nil, unknownName(core.Say("config.unknown_job"), typed, c.JobNames())
}

// MayRunHere reports whether a job has no host key, or names this machine in it.
func (c *Config) MayRunHere(job *core.Job) bool {
	return len(job.Hosts) == 0 || slices.Contains(job.Hosts, c.Host)
}

// Followers lists the jobs that come after one.
func (c *Config) Followers(name string) []*core.Job {
	return slices.DeleteFunc(slices.Clone(c.jobsWithAfter), func(job *core.Job) bool {
		return !slices.Contains(job.After, name)
	})
}

// RunsCommands reports whether the profile of that name runs shell commands, and not a model.
func (c *Config) RunsCommands(agent string) bool { return c.Agents[agent].Traits.RunsCommands }

// Wakes reports whether a job or the report asks for the machine to be woken.
func (c *Config) Wakes() bool {
	return c.WakeReport || slices.ContainsFunc(c.Jobs, func(job *core.Job) bool { return job.Wake })
}
