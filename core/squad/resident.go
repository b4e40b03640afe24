package squad

import (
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
	}
	return next
}

// endTurn keeps a resident's conversation, and takes its mail if the model had it. Otherwise the
// mail stays, and the agent rests for longer after each such turn.
func endTurn(s *scene.Scene, job *core.Job, run core.Run, ending core.Ending) {
	state := s.JobState(job.Name)
	if run.Agent == job.Steps[0].Agent && run.Session != "" {
		state.Session = run.Session
	}
	brokeOff := run.Status == core.RunFailed || run.Status == core.RunStopped
	switch {
	case run.Status == core.RunDone, brokeOff && (ending.Acted || !ending.Cost.IsZero()):
		mailbox.Take(s, job.Name, run.Errand.Mail)
	case ending.Failure == core.FailedSession:
		state.Session = ""
	case brokeOff:
		const doublings = 6
		state.RestsUntil = s.Now.Add(min(time.Minute<<min(state.Failures, doublings), longestRest))
	case run.Reason.Is(gate.BudgetSpent):
		state.RestsUntil = core.TimeOfDay(0).Next(s.Now)
	case run.Status == core.RunMissed:
		state.RestsUntil = s.Now.Add(longestRest)
	}
	s.JobStates().Put(state)
}
