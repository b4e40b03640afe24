package mailbox

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// Patience is how long a queue may stand still, once its reader is expected, before the owner is told.
const Patience = 30 * time.Minute

// CheckHealth tells the owner, once, of each queue that does not move. It returns when to look again.
func CheckHealth(s *scene.Scene) (next time.Time) {
	for queue := range s.MailQueues().All() {
		if queue.Stalled {
			continue
		}
		if stalls := readerExpected(s, queue).Add(Patience); s.Now.Before(stalls) {
			next = core.Earliest(next, stalls)
			continue
		}
		queue.Stalled = true
		s.MailQueues().Put(queue)
		s.Trouble(core.Say("alert.mail_stalled").With("Name", queue.Name).Counting(queue.Depth).WithTime("Since", queue.Oldest))
	}
	return next
}

// readerExpected allows for a resident's working hours, and for a job that reads when it next runs.
func readerExpected(s *scene.Scene, queue core.MailQueue) time.Time {
	job, isJob := s.Config.Job(queue.Name)
	switch {
	case !isJob:
	case job.Resident:
		return NextWorkingTime(job, queue.Moved)
	case job.Schedule != nil:
		if slot := job.Schedule.Next(queue.Moved); !slot.IsZero() {
			return slot
		}
	}
	return queue.Moved
}

// NextWorkingTime is at itself, or else when a resident's hours next begin.
func NextWorkingTime(job *core.Job, at time.Time) time.Time {
	if job.Hours.IsEmpty() || job.Hours.Contains(at.In(job.Zone)) {
		return at
	}
	return job.Hours.From.Next(at.In(job.Zone))
}
