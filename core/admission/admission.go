// Package admission decides whether a queued run may start. Every start and resume passes it, whatever
// caused it.
package admission

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Decision says what happens to a queued run for now. The zero value lets it start.
type Decision struct {
	// Status is RunQueued to go on waiting, or RunSkipped or RunMissed to give the run up.
	Status core.RunStatus
	Reason core.Phrase
	// Until is when a wait ends by itself, if that is known.
	Until time.Time
	// Shortage is set when the run cannot start because something that all runs share has run out.
	Shortage Shortage
}

// Admits reports whether the run may start.
func (d Decision) Admits() bool { return d.Status == "" }

// Shortage names the shared resource that has run out.
type Shortage int

// NoCapacity is max_parallel reached, and NoBudget the daily budget spent.
const (
	NoCapacity Shortage = iota + 1
	NoBudget
)

func wait(reason core.Phrase, until time.Time) Decision {
	return Decision{Status: core.RunQueued, Reason: reason, Until: until}
}

func skip(reason core.Phrase) Decision { return Decision{Status: core.RunSkipped, Reason: reason} }

// Controller decides within one transaction.
type Controller struct {
	*txn.Tx
	// running counts the live runs that use up max_parallel, and reserved is the money that live runs may spend.
	running  int
	reserved core.Dollars
}

// New returns a controller that starts from the runs that are live now.
func New(tx *txn.Tx) *Controller {
	c := &Controller{Tx: tx}
	for run := range tx.Runs().In(core.LiveRuns) {
		if run.UsesCapacity() {
			c.running++
		}
		c.reserved += max(run.Allowance, run.Cost.Dollars)
	}
	return c
}

// Decide evaluates one queued run. When it admits the run, it returns it with its Host, Agent and
// Allowance chosen, and counts it as started.
func (c *Controller) Decide(run core.Run) (core.Run, Decision) {
	checks := []func(*core.Run, *core.Job) Decision{
		c.checkTime, c.checkPause, c.checkHours, c.checkAfter, c.checkOwnJob, c.checkLock,
		c.chooseHost, c.chooseProfile, c.chooseAllowance, c.checkCapacity,
	}
	job, found := c.Config.Job(run.Job)
	switch {
	case run.Cause.Rules().NoJob:
		job = &core.Job{}
		checks = []func(*core.Run, *core.Job) Decision{c.chooseProfile, c.chooseAllowance}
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
	c.running++
	if admitted.Parent == 0 {
		c.reserved += admitted.Allowance
	}
	return admitted, Decision{}
}

func (c *Controller) checkTime(run *core.Run, job *core.Job) Decision {
	if !run.NotAfter.IsZero() && !c.Now.Before(run.NotAfter) {
		tooLate := skip(core.Say("skip.window").WithDuration("Window", job.Window))
		if !run.Reason.IsZero() {
			tooLate.Reason = core.Say("skip.window_while").WithDuration("Window", job.Window).
				WithPhrase("Wait", run.Reason)
		}
		if run.BeginsSquad() {
			tooLate.Status = core.RunMissed
		}
		return tooLate
	}
	if c.Now.Before(run.NotBefore) {
		return wait(run.Reason, run.NotBefore)
	}
	return Decision{}
}

// IsPaused reports whether a pause keeps a run from starting. A working squad goes on with its
// children and later steps.
func IsPaused(tx *txn.Tx, run core.Run) bool {
	return run.Parent == 0 && run.Cause != core.ByStep && tx.Pause().Get().Covers(run.Job)
}

func (c *Controller) checkPause(run *core.Run, _ *core.Job) Decision {
	switch {
	case !IsPaused(c.Tx, *run):
		return Decision{}
	case run.BeginsSquad():
		return skip(core.Say("skip.paused"))
	}
	return wait(core.Say("wait.paused"), time.Time{})
}

func (c *Controller) checkCapacity(*core.Run, *core.Job) Decision {
	if c.running >= c.Config.MaxParallel {
		return Decision{Status: core.RunQueued, Reason: core.Say("wait.place"), Shortage: NoCapacity}
	}
	return Decision{}
}
