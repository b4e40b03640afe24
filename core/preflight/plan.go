package preflight

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// lead is how long before its slot a job is checked, and eveningLead how long before quiet hours the night's are.
	lead        = 6 * time.Hour
	eveningLead = time.Hour
	// slotInterval is how often the slots are looked at, so that those which follow each other closely share a check.
	slotInterval = time.Hour
)

// recheck is the wait of the jobs that failed their last check.
var recheck = core.Backoff{First: 10 * time.Minute, Longest: 2 * time.Hour}

// Plan says when to check which jobs. The zero value is ready, and one goroutine may use it.
type Plan struct {
	// looked is when the slots were last looked at, under config. Those up to covered have had their check.
	config          *config.Config
	looked, covered time.Time
	// failing are the jobs that failed the check which began at checked. rechecks counts those in a row for them alone.
	failing  []string
	checked  time.Time
	rechecks int
}

// Round is the jobs to check now.
type Round struct {
	// IsDue is false when there is to be no check. One with no jobs shows that the last faults no longer matter.
	IsDue bool
	Jobs  []*core.Job
	// Starts has the next start of the jobs that are about to work, by name. It is empty in quiet hours, when nobody
	// could mend anything.
	Starts map[string]time.Time
}

// Next notes that a check has been made, if one is due.
func (p *Plan) Next(tx *txn.Tx) Round {
	if tx.Now.Before(p.looked) {
		*p = Plan{failing: p.failing}
	}
	horizon, evening := horizonAt(tx.Now, tx.Preferences.Quiet)
	isForAll := tx.Config != p.config || p.looked.Before(evening)
	isRecheck := len(p.failing) > 0 && tx.Now.Sub(p.checked) >= recheck.After(p.rechecks+1)
	if !isForAll && !isRecheck && tx.Now.Sub(p.looked) < slotInterval {
		return Round{}
	}
	p.config, p.looked = tx.Config, tx.Now
	var starts map[string]time.Time
	if tx.Preferences.IsQuiet(tx.Now) {
		horizon = time.Time{}
	} else {
		starts = startsUntil(tx, horizon)
	}
	for _, start := range starts {
		isForAll = isForAll || start.After(p.covered)
	}
	switch {
	case isForAll:
		p.covered, p.rechecks = horizon, 0
	case isRecheck:
		p.rechecks++
	default:
		return Round{}
	}
	round := Round{IsDue: true, Starts: starts}
	for _, job := range tx.Config.Jobs {
		if isForAll && !starts[job.Name].IsZero() || slices.Contains(p.failing, job.Name) {
			round.Jobs = append(round.Jobs, job)
		}
	}
	p.checked, p.failing = tx.Now, nil
	return round
}

// Failed has some jobs checked again soon, so that the status does not go on showing a fault that has been mended.
func (p *Plan) Failed(jobs ...string) { p.failing = core.Unique(append(p.failing, jobs...)) }

// horizonAt gives the last slot that a check would be for. Shortly before quiet hours that is at least their end, and
// evening is when that time began. At other times evening is zero.
func horizonAt(now time.Time, quiet core.Hours) (horizon, evening time.Time) {
	horizon = now.Add(lead)
	begins := quiet.From.Next(now)
	if quiet.IsEmpty() || begins.Sub(now) > eveningLead {
		return horizon, time.Time{}
	}
	if ends := quiet.To.Next(begins); ends.After(horizon) {
		horizon = ends
	}
	return horizon, begins.Add(-eveningLead)
}

// startsUntil gives the next start of each job that is not paused and may work before an instant. For a resident that
// is now, and for a job that comes after others it is the first of theirs.
func startsUntil(tx *txn.Tx, horizon time.Time) map[string]time.Time {
	starts, pause := map[string]time.Time{}, tx.Pause().Get()
	var add func(job *core.Job, at time.Time)
	add = func(job *core.Job, at time.Time) {
		if known := starts[job.Name]; at.IsZero() || at.After(horizon) || pause.Covers(job.Name) ||
			!known.IsZero() && !at.Before(known) {
			return
		}
		starts[job.Name] = at
		for _, follower := range tx.Config.Followers(job.Name) {
			if follower.Schedule == nil {
				add(follower, at)
			}
		}
	}
	for _, job := range tx.Config.Jobs {
		if job.Resident {
			add(job, mailbox.NextWorkingTime(job, tx.Now))
		}
		if job.Schedule != nil {
			add(job, job.Schedule.Next(tx.Now))
		}
	}
	return starts
}
