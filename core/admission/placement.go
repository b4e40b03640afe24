package admission

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/scheduler"
	"github.com/veglia-bot/veglia/core/txn"
)

// ManagesJob reports whether this daemon schedules a job. Without NATS, a job that is pinned to
// other machines is left to them.
func ManagesJob(cfg *config.Config, job *core.Job) bool {
	return cfg.NATS != nil || cfg.MayRunHere(job)
}

// WaitsForHost reports whether a queued run is not paused, and has no connected machine to start on.
func WaitsForHost(tx *txn.Tx, run core.Run, job *core.Job) bool {
	return !IsPaused(tx, run) && !(&controller{Tx: tx}).chooseHost(&run, job).Admits()
}

// chooseHost picks the first connected machine of those that the job allows. A squad that has begun, a
// conversation that exists and the revision of a change stay on their machine.
func (c *controller) chooseHost(run *core.Run, job *core.Job) Decision {
	candidates := job.Hosts
	if !run.BeginsSquad() || run.Session != "" || run.Cause == core.ByReply || len(candidates) == 0 {
		candidates = []string{run.Host}
	} else if state := c.JobState(job.Name); job.Resident && state.Session != "" {
		if home := cmp.Or(state.Host, c.Config.Host); slices.Contains(candidates, home) {
			candidates = []string{home}
		}
	}
	for _, host := range candidates {
		if host == "" || host == c.Config.Host {
			run.Host = ""
			return Decision{}
		}
		if c.Runners.Present(host) {
			run.Host = host
			return Decision{}
		}
	}
	hosts := strings.Join(candidates, ", ")
	waitForHost := func(until time.Time) Decision {
		allAreAway := func(c *controller) bool { return !slices.ContainsFunc(candidates, c.Runners.Present) }
		reason := core.Say("wait.host").With("Host", hosts)
		return wait(reason, until).inLine(lineKey{shared: "host " + hosts}, allAreAway)
	}
	if !run.BeginsSquad() || job.CatchUp {
		return waitForHost(time.Time{})
	}
	if waitUntil := run.Created.Add(scheduler.Grace); c.Now.Before(waitUntil) {
		return waitForHost(waitUntil)
	}
	return Decision{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", hosts)}
}

// replaceRemovedProfile deals with a run whose profile has left the config. A profile holds logins, so no squad keeps
// one. The run moves to the profile that its step has now, in a new conversation, or else waits for its own to come
// back. A reply is of no use without its conversation, and is left to fail at once.
func (c *controller) replaceRemovedProfile(run *core.Run, job *core.Job) Decision {
	if _, found := c.Config.Agents[run.Agent]; found || run.Cause == core.ByReply {
		return Decision{}
	}
	if current, position := definition.Current(c.Tx, *run, job); position >= 0 {
		then, now := job.Steps[run.Step], current.Steps[position]
		if (len(then.Commands) == 0) == (len(now.Commands) == 0) {
			run.Agent, run.Model, run.Session = now.Agent, now.Model, ""
			return Decision{}
		}
	}
	decision := wait(core.Say("wait.profile").With("Agent", run.Agent), time.Time{})
	decision.Shortage = NoProfile
	return decision
}
