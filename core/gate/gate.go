// Package gate decides whether a queued run may start. Every start and resume passes it, whatever
// caused it.
package gate

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// Decision is the fate of a queued run for now. The zero value is no objection.
type Decision struct {
	// Status is RunQueued to go on waiting, or RunSkipped or RunMissed to give the run up.
	Status core.RunStatus
	Reason core.Phrase
	// Until is when a wait ends by itself, if that is known.
	Until time.Time
}

// Admits reports whether the run may start.
func (d Decision) Admits() bool { return d.Status == "" }

// The reasons that others act on.
var (
	NoPlace     = core.Say("wait.place")
	HostAway    = core.Say("wait.host")
	BudgetSpent = core.Say("skip.budget")
)

func wait(reason core.Phrase, until time.Time) Decision {
	return Decision{Status: core.RunQueued, Reason: reason, Until: until}
}

func skip(reason core.Phrase) Decision { return Decision{Status: core.RunSkipped, Reason: reason} }

// Gate decides within one transaction.
type Gate struct {
	*scene.Scene
	// taken and reserved are the places and the money that live runs hold.
	taken    int
	reserved core.Dollars
}

// New looks at what is live now.
func New(s *scene.Scene) *Gate {
	g := &Gate{Scene: s}
	for run := range s.Runs().In(core.LiveRuns) {
		if run.TakesPlace() {
			g.taken++
		}
		g.reserved += max(run.Allowance, run.Cost.Dollars)
	}
	return g
}

// Decide judges one queued run. When it admits the run, it returns it with its Host, Agent and
// Allowance chosen, and counts it as started.
func (g *Gate) Decide(run core.Run) (core.Run, Decision) {
	checks := []func(*core.Run, *core.Job) Decision{
		g.checkTime, g.checkPause, g.checkHours, g.checkAfter, g.checkOwnJob, g.checkLock,
		g.chooseHost, g.chooseProfile, g.chooseAllowance, g.checkPlace,
	}
	job, found := g.Config.Job(run.Job)
	switch {
	case run.Cause == core.ByReport:
		job = &core.Job{}
		checks = []func(*core.Run, *core.Job) Decision{g.chooseProfile, g.chooseAllowance}
	case !found || run.Step >= len(job.Steps):
		return run, skip(core.Say("skip.job_gone"))
	}
	admitted := run
	for _, check := range checks {
		if decision := check(&admitted, job); !decision.Admits() {
			decision.Until = core.Earliest(decision.Until, run.NotAfter)
			return run, decision
		}
	}
	g.taken++
	if admitted.Parent == 0 {
		g.reserved += admitted.Allowance
	}
	return admitted, Decision{}
}

func (g *Gate) checkTime(run *core.Run, job *core.Job) Decision {
	if !run.NotAfter.IsZero() && !g.Now.Before(run.NotAfter) {
		tooLate := skip(core.Say("skip.window").WithDuration("Window", job.Window))
		if !run.Reason.IsZero() {
			tooLate.Reason = core.Say("skip.window_while").WithDuration("Window", job.Window).WithPhrase("Wait", run.Reason)
		}
		if run.BeginsSquad() {
			tooLate.Status = core.RunMissed
		}
		return tooLate
	}
	if g.Now.Before(run.NotBefore) {
		return wait(run.Reason, run.NotBefore)
	}
	return Decision{}
}

// IsPaused reports whether a pause keeps a run from starting. A working squad goes on with its
// children and later steps.
func IsPaused(s *scene.Scene, run core.Run) bool {
	return run.Parent == 0 && run.Cause != core.ByStep && s.Pause().Get().Covers(run.Job)
}

func (g *Gate) checkPause(run *core.Run, _ *core.Job) Decision {
	switch {
	case !IsPaused(g.Scene, *run):
		return Decision{}
	case run.BeginsSquad():
		return skip(core.Say("skip.paused"))
	}
	return wait(core.Say("wait.paused"), time.Time{})
}

func (g *Gate) checkPlace(*core.Run, *core.Job) Decision {
	if g.taken >= g.Config.MaxParallel {
		return wait(NoPlace, time.Time{})
	}
	return Decision{}
}
