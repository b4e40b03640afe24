package config

import (
	"slices"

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

// Job finds a job by its name, whatever the case of the letters.
func (c *Config) Job(name string) (*core.Job, bool) {
	job, found := c.jobs[core.FoldName(name)]
	return job, found
}

// Spelling gives a job's name as the file now spells it. Any other name is returned as it is.
func (c *Config) Spelling(name string) string {
	if job, found := c.Job(name); found {
		return job.Name
	}
	return name
}

// FindJob is Job for a name that must be a job's. Its error is a phrase with the nearest name.
func (c *Config) FindJob(typed string) (*core.Job, error) {
	if job, found := c.Job(typed); found {
		return job, nil
	}
	return nil, unknownName(core.Say("config.unknown_job"), typed, c.JobNames())
}

// MayRunHere reports whether a job has no host key, or names this machine in it.
func (c *Config) MayRunHere(job *core.Job) bool {
	return len(job.Hosts) == 0 || slices.Contains(job.Hosts, c.Host)
}

// SandboxedJobs names the jobs that may run on this machine, and need its sandbox there.
func (c *Config) SandboxedJobs() (names []string) {
	needsSandbox := func(step core.Step) bool { return !step.Sandbox.Off }
	for _, job := range c.Jobs {
		if c.MayRunHere(job) && !job.HasOnlyCommands() && slices.ContainsFunc(job.Steps, needsSandbox) {
			names = append(names, job.Name)
		}
	}
	return names
}

// Followers lists the jobs that come after one, in the file's order.
func (c *Config) Followers(name string) []*core.Job { return c.followers[core.FoldName(name)] }

// RunsCommands reports whether the profile of that name runs shell commands, and not a model.
func (c *Config) RunsCommands(agent string) bool { return c.Agents[agent].Traits.RunsCommands }

// WithFallbacks lists a profile and then its chain of fallbacks, each once.
func (c *Config) WithFallbacks(agent string) (chain []string) {
	for ; agent != "" && !slices.Contains(chain, agent); agent = c.Agents[agent].Fallback {
		chain = append(chain, agent)
	}
	return chain
}

// Wakes reports whether a job or the report asks for the machine to be woken.
func (c *Config) Wakes() bool {
	return c.WakeReport || slices.ContainsFunc(c.Jobs, func(job *core.Job) bool { return job.Wake })
}
