package squad

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/gate"
	"github.com/veglia-bot/veglia/core/scene"
)

const (
	// BatchSize bounds the runs that one transaction changes.
	BatchSize = 16
	// crowd is how many runs may be found waiting for a place before the rest are left unread.
	crowd = 64
)

// Admit puts the queued runs to the gate, oldest first. It returns when a wait next ends by itself,
// which is now if a batch was not enough.
func Admit(s *scene.Scene) (next time.Time) {
	var decider *gate.Gate
	changed, placeless := 0, 0
	for run := range s.Runs().In(core.QueuedRuns) {
		if changed == BatchSize {
			return s.Now
		}
		if decider == nil {
			decider = gate.New(s)
		}
		run, decision := decider.Decide(run)
		switch {
		case decision.Admits():
			start(s, run)
		case decision.Status != core.RunQueued:
			giveUp(s, run, decision)
		default:
			next = core.Earliest(next, decision.Until)
			if decision.Reason.Is(gate.NoPlace) {
				if placeless++; placeless > crowd {
					return next
				}
			}
			if run.Reason.Error() == decision.Reason.Error() {
				continue
			}
			run.Reason = decision.Reason
			s.SaveRun(run)
		}
		changed++
	}
	if changed > 0 {
		// What was given up may be what an earlier run waits for.
		return s.Now
	}
	return next
}

func giveUp(s *scene.Scene, run core.Run, decision gate.Decision) {
	if today := core.DayOf(s.Now); decision.Reason.Is(gate.BudgetSpent) && s.BudgetSpent().Get() != today {
		s.BudgetSpent().Put(today)
		s.Trouble(core.Say("alert.budget").WithMoney("Amount", s.Config.DailyBudget))
	}
	End(s, run, core.Ending{Status: decision.Status, Reason: decision.Reason})
}

func start(s *scene.Scene, run core.Run) {
	assignment, err := assign(s, &run)
	if err != nil {
		End(s, run, core.Ending{Status: core.RunFailed, Reason: core.Say("fail.start").With("Error", err.Error())})
		return
	}
	run.Status, run.Started, run.Reason = core.RunRunning, s.Now, core.Phrase{}
	s.SaveRun(run)
	moveAllowance(s, run.Parent, -run.Allowance)
	s.Log(core.Event{Kind: core.RunStarted, Job: run.Job, Run: run.ID})
	s.Order(run, core.Order{Start: &assignment})
}

// moveAllowance takes a child's share from a parent that has a bound, or gives back what is left.
func moveAllowance(s *scene.Scene, parent core.RunID, amount core.Dollars) {
	if run, found := s.Runs().Get(parent); found && run.Status.IsLive() && run.Allowance > 0 {
		// A bound of zero would be no bound.
		const least = 1e-6
		run.Allowance = max(run.Allowance+amount, least)
		s.Runs().Put(run)
	}
}

// NextWake is when the first follow-up, retry or reset of a job that wakes the machine is due.
func NextWake(s *scene.Scene) (next time.Time) {
	for _, run := range core.Page(s.Runs().In(core.QueuedRuns), 0, crowd) {
		if job, found := s.Config.Job(run.Job); !found || !job.Wake {
			continue
		}
		for _, at := range []time.Time{run.NotBefore, s.ProfileState(run.Agent, run.Host).LimitedUntil} {
			if at.After(s.Now) {
				next = core.Earliest(next, at)
			}
		}
	}
	return next
}

// Confirm looks again at a run that was sent to a worker, since time has passed on the way. It ends
// the run, and returns false, if it was stopped, paused or left too late meanwhile.
func Confirm(s *scene.Scene, run core.Run) bool {
	ending := core.Ending{Status: core.RunSkipped}
	switch {
	case !run.Stopping.IsZero():
	case gate.IsPaused(s, run):
		ending.Reason = core.Say("skip.paused")
	case !run.NotAfter.IsZero() && s.Now.After(run.NotAfter):
		ending = core.Ending{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", run.Host)}
	default:
		return true
	}
	End(s, run, ending)
	return false
}
