package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/gate"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/scene"
)

// longestRest bounds the wait after a turn that could not take its mail.
const longestRest = time.Hour

// WakeResidents queues a turn for each resident agent that has mail and is free to work. It returns
// when one that is resting next is.
func WakeResidents(s *scene.Scene) (next time.Time) {
	woken := 0
	for queue := range s.MailQueues().All() {
		job, isJob := s.Config.Job(queue.Name)
		if !isJob || !job.Resident || checkMayBegin(s, job) != nil || gate.IsAtWork(s, job.Name) {
			continue
		}
		state := s.JobState(job.Name)
		free := s.Now
		if state.RestsUntil.After(free) {
			free = state.RestsUntil
		}
		if free = mailbox.NextWorkingTime(job, free); free.After(s.Now) {
			next = core.Earliest(next, free)
			continue
		}
		turn := newRun(s, job, core.ByMail, 0)
		// Mail waits for as long as it must.
		turn.NotAfter = time.Time{}
		s.AddRun(turn)
		if woken++; woken == BatchSize {
			return s.Now
		}
	}
	return next
}

func brokeOff(run core.Run) bool {
	return run.Status == core.RunFailed || run.Status == core.RunStopped
}

// hasHadItsMail reports whether the letters that a run was handed can leave their queue. A run that
// the model worked on and that failed takes them too, or they would make it fail for ever.
func hasHadItsMail(run core.Run, ending core.Ending) bool {
	turnedAway := slices.Contains([]core.FailureKind{core.FailedProvider, core.FailedLogin, core.FailedCredit}, ending.Failure)
	return run.Status == core.RunDone || brokeOff(run) && (ending.Acted || !ending.Cost.IsZero() && !turnedAway)
}

// endTurn keeps a resident's conversation. The agent rests for longer after each turn that left
// its mail in the queue.
func endTurn(s *scene.Scene, job *core.Job, run core.Run, ending core.Ending) {
	state := s.JobState(job.Name)
	if run.Agent == job.Steps[0].Agent && run.Session != "" {
		state.Session, state.Host = run.Session, run.Host
	}
	switch {
	case hasHadItsMail(run, ending):
	case ending.Failure == core.FailedSession:
		state.Session = ""
	case brokeOff(run):
		const doublings = 6
		state.RestsUntil = s.Now.Add(min(time.Minute<<min(state.Failures, doublings), longestRest))
	case run.Reason.Is(gate.BudgetSpent):
		state.RestsUntil = core.TimeOfDay(0).Next(s.Now)
	case run.Status == core.RunMissed:
		state.RestsUntil = s.Now.Add(longestRest)
	}
	s.JobStates().Put(state)
}
