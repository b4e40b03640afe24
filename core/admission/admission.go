// Package admission decides whether a queued run may start. Every start and resume passes it, whatever
// caused it.
package admission

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// Decision says what happens to a queued run for now. The zero value lets it start.
type Decision struct {
	// Status is RunQueued to go on waiting, or RunSkipped or RunMissed to give the run up.
	Status core.RunStatus
	Reason core.Phrase
	// Shortage is set when the run cannot start because something that many runs share is lacking.
	Shortage Shortage
	// IsAtLimit says that the run waits for a usage limit to end.
	IsAtLimit bool
	// Displaces lists the attended squads that must be stopped for the run, which waits for nothing else.
	Displaces []core.RunID

	// The rest says when a run that waits must be decided again, besides after a reload or a change of the pause.
	// until is when the wait ends by itself, and wakeAt when the machine should be woken for the run.
	until, wakeAt time.Time
	// watches are the jobs in which the end of any run may end the wait.
	watches []place
	// isBlocked, if set, reports whether the wait goes on, for this run and all behind it in line.
	line      lineKey
	isBlocked func(*controller) bool
	// reasonBehind, if set, replaces Reason when other runs are ahead in the line. It stays true as they go.
	reasonBehind core.Phrase
}

// Admits reports whether the run may start.
func (d Decision) Admits() bool { return d.Status == "" }

// Shortage names what is lacking.
type Shortage int

// NoBudget is the daily budget spent, and NoProfile a profile that has left the config.
const (
	NoBudget Shortage = iota + 1
	NoProfile
)

func wait(reason core.Phrase, until time.Time) Decision {
	return Decision{Status: core.RunQueued, Reason: reason, until: until}
}

func (d Decision) inLine(key lineKey, isBlocked func(*controller) bool) Decision {
	d.line, d.isBlocked = key, isBlocked
	return d
}

// waking has the machine woken when the wait ends, if the job asks for that.
func (d Decision) waking(job *core.Job) Decision {
	if job.Wake {
		d.wakeAt = d.until
	}
	return d
}

// recheckAfter is how soon a run is decided again when no single event would show that its wait is over.
const recheckAfter = time.Minute

func skip(reason core.Phrase) Decision { return Decision{Status: core.RunSkipped, Reason: reason} }

// controller decides within one transaction.
type controller struct {
	*txn.Tx
	queue *Queue
	pause core.Pause
	// running counts the live runs that use up max_parallel, and reserved is the money that live runs may spend.
	running  int
	reserved core.Dollars
	// forgotten has the attended squads that give way to unattended work, and reservedBy their part of reserved.
	// nextForgotten is when another squad will be one of them.
	forgotten     map[core.RunID]bool
	reservedBy    map[core.RunID]core.Dollars
	nextForgotten time.Time
	// inTheWay are the forgotten squads that keep the run being decided from starting.
	inTheWay []core.RunID
}

// newController starts from the runs that are live now.
func newController(tx *txn.Tx, queue *Queue) *controller {
	c := &controller{
		Tx: tx, queue: queue, pause: tx.Pause().Get(),
		forgotten: map[core.RunID]bool{}, reservedBy: map[core.RunID]core.Dollars{},
	}
	live := queue.liveRuns(tx)
	if len(queue.entries) > len(live) {
		c.findForgotten(live)
	}
	for _, run := range live {
		if run.UsesCapacity() {
			c.running++
		}
		share := max(run.Allowance, run.Cost.Dollars)
		c.reserved += share
		if c.forgotten[run.Squad] && share > 0 {
			c.reservedBy[run.Squad] += share
		}
	}
	return c
}

// decide evaluates one queued run. When it admits the run, it returns it with its Host, Agent and
// Allowance chosen, and counts it as started.
func (c *controller) decide(run core.Run) (core.Run, Decision) {
	checks := []func(*core.Run, *core.Job) Decision{
		c.checkTime, c.checkPause, c.checkHours, c.checkAfter, c.checkOwnJob, c.checkLock,
		c.chooseHost, c.replaceRemovedProfile, c.chooseProfile, c.chooseAllowance, c.checkCapacity,
	}
	job, err := definition.Of(c.Tx, run)
	switch {
	case run.Cause.Rules().NoJob:
		job = &core.Job{Window: run.NotAfter.Sub(run.Created)}
		checks = []func(*core.Run, *core.Job) Decision{c.checkTime, c.chooseProfile, c.chooseAllowance}
	case err != nil:
		return run, skip(core.Say("skip.job_gone"))
	}
	c.queue.entries[run.ID].places, c.inTheWay = placesIn(c.Tx, run, job), nil
	admitted := run
	for _, check := range checks {
		if decision := check(&admitted, job); !decision.Admits() {
			decision.until = core.Earliest(decision.until, run.NotAfter)
			return run, decision
		}
	}
	if len(c.inTheWay) > 0 {
		decision := wait(core.Say("wait.displaced"), c.Now.Add(recheckAfter))
		decision.Displaces = c.inTheWay
		return run, decision
	}
	if run.Cause != core.ByWords {
		c.running++
	}
	if admitted.Parent == 0 {
		c.reserved += admitted.Allowance
	}
	return admitted, Decision{}
}

func (c *controller) checkTime(run *core.Run, job *core.Job) Decision {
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
		decision := wait(run.Reason, run.NotBefore).waking(job)
		if run.Cause == core.ByFollowUp {
			return decision
		}
		// The owner may bring a retry forward.
		id := run.ID
		return decision.inLine(lineKey{shared: "retry " + id.String()}, func(c *controller) bool {
			stored, _ := c.Runs().Get(id)
			return c.Now.Before(stored.NotBefore)
		})
	}
	return Decision{}
}

// IsPaused reports whether a pause keeps a run from starting. A working squad goes on with its
// children and later steps.
func IsPaused(tx *txn.Tx, run core.Run) bool {
	return isPausable(run) && pauses(tx.Pause().Get(), placesOf(tx, run))
}

// pauses reports whether a pause covers a run with these places: by the name that its job had, or has now.
func pauses(pause core.Pause, places []place) bool {
	return pause.All || slices.ContainsFunc(places, func(p place) bool { return p.job != "" && pause.Names(p.job) })
}

func isPausable(run core.Run) bool { return run.Parent == 0 && run.Cause != core.ByStep }

func (c *controller) checkPause(run *core.Run, _ *core.Job) Decision {
	switch {
	case !isPausable(*run) || !pauses(c.pause, c.queue.entries[run.ID].places):
		return Decision{}
	case run.BeginsSquad():
		return skip(core.Say("skip.paused"))
	}
	return wait(core.Say("wait.paused"), time.Time{})
}

func (c *controller) checkCapacity(*core.Run, *core.Job) Decision {
	if c.isAtCapacity() {
		return wait(core.Say("wait.place"), time.Time{}).inLine(lineKey{shared: "capacity"}, (*controller).isAtCapacity)
	}
	return Decision{}
}

func (c *controller) isAtCapacity() bool { return c.running >= c.Config.MaxParallel }
