// Package preflight tries what runs depend on, as far as that can be done with no model. It changes nothing, but
// it does log in to remotes and forges as the owner. The daemon runs it before a night's work and for `veglia doctor`,
// which runs it itself when there is no daemon.
package preflight

import (
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/power"
)

// timeLimit bounds one check. Reading a folder can hang, as when its disk is gone or the system waits for a permission.
const timeLimit = 90 * time.Second

// Level says how much a finding matters.
type Level string

// Only Failed means that something cannot work as it is set up.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failed  Level = "failed"
)

// Finding is the outcome of one check. Unless it is OK, its text names the fix.
type Finding struct {
	// Check is the name of a chat, or a word such as "agent" or "disk".
	Check string      `json:"check"`
	Level Level       `json:"level"`
	Text  core.Phrase `json:"text"`
	// Jobs are those that it is about.
	Jobs []string `json:"jobs,omitempty"`
	// UsesNetwork says that a failure may only mean that the machine is offline for a moment.
	UsesNetwork bool `json:"uses_network,omitempty"`
}

// Found makes a finding that is about no job.
func Found(check string, level Level, text core.Phrase) Finding {
	return Finding{Check: check, Level: level, Text: text}
}

// Outcome is a Failed finding with the error's phrase, or an OK one with the text good when err is nil.
func Outcome(check string, err error, good core.Phrase) Finding {
	if err != nil {
		return Found(check, Failed, config.PhraseOf(err))
	}
	return Found(check, OK, good)
}

func (f Finding) about(jobs ...string) Finding {
	f.Jobs = jobs
	return f
}

// ofJob is a finding whose text begins with its job's name.
func ofJob(check string, level Level, job *core.Job, cause core.Phrase) Finding {
	text := core.Say("doctor.job_failed").With("Job", job.Name).WithPhrase("Cause", cause)
	return Found(check, level, text).about(job.Name)
}

// Check is one thing to try.
type Check struct {
	// Name and Jobs are for the finding that says that it did not finish.
	Name string
	Jobs []string
	Try  func(context.Context) []Finding
}

// Run tries the checks concurrently, so that those which hang do not add up their waits. The findings are in the order
// of the checks.
func Run(ctx context.Context, checks ...Check) (findings []Finding) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	results := make([]chan []Finding, len(checks))
	for i, check := range checks {
		results[i] = make(chan []Finding, 1)
		go func() {
			// What a check finds once it has been cancelled is only that.
			if found := check.Try(ctx); ctx.Err() == nil {
				results[i] <- found
			}
		}()
	}
	for i, result := range results {
		select {
		case found := <-result:
			findings = append(findings, found...)
		case <-ctx.Done():
			late := []Finding{Found(checks[i].Name, Failed,
				core.Say("doctor.unfinished").With("Check", checks[i].Name).WithDuration("Wait", timeLimit)).
				about(checks[i].Jobs...)}
			if len(result) > 0 {
				late = <-result
			}
			findings = append(findings, late...)
		}
	}
	return findings
}

// Checks tries the set-up of one machine, with the rights of this process.
type Checks struct {
	Config    *config.Config
	Environ   []string
	Agents    core.AgentLauncher
	Sandboxes core.Sandboxes
	// Power is nil when it is switched off.
	Power power.Machine
	// Refused has the profiles whose provider refused their last run, for its login or its credit.
	Refused map[string]core.ProfileState

	// jobs are those to check, all of which may run here. With isWhole, so is what the config names besides its jobs.
	jobs    []*core.Job
	isWhole bool
	starts  *starts
}

// All tries everything that the config needs of this machine.
func (c Checks) All(ctx context.Context) []Finding {
	c.isWhole = true
	return c.run(ctx, c.Config.Jobs, Check{Name: "disk", Try: c.disk}, Check{Name: "wake", Try: c.waking})
}

// ForJobs tries what some jobs need of this machine.
func (c Checks) ForJobs(ctx context.Context, jobs []*core.Job) []Finding { return c.run(ctx, jobs) }

func (c Checks) run(ctx context.Context, jobs []*core.Job, more ...Check) []Finding {
	c.jobs = slices.DeleteFunc(slices.Clone(jobs), func(job *core.Job) bool { return !c.Config.MayRunHere(job) })
	c.starts = newStarts()
	var names []string
	for _, job := range c.jobs {
		names = append(names, job.Name)
	}
	return Run(ctx, append([]Check{
		{"prompt", names, c.prompts}, {"agent", names, c.agents}, {"mcp", names, c.servers},
		{"sandbox", names, c.sandbox}, {"folder", names, c.folders}, {"copy", names, c.copies},
		{"remote", names, c.remotes}, {"forge", names, c.forges}, {"transcribe", nil, c.transcriber},
	}, more...)...)
}

// ownersEnviron is what git and the forges are tried with.
func (c Checks) ownersEnviron() environ.List {
	return environ.WithoutSecrets(c.Environ, c.Config).With(environ.NoPrompts...)
}
