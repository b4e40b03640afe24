package mailbox

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// Patience is how long a queue may stand still, once its reader is expected, before the owner is told.
const Patience = 30 * time.Minute

// StallsAtOnce bounds the queues that one transaction reports.
const StallsAtOnce = 16

// CheckHealth tells the owner, once, of each queue that does not move. It returns when to look again.
func CheckHealth(s *scene.Scene) (next time.Time) {
	told := 0
	for queue := range s.MailQueues().All() {
		if queue.Stalled {
			continue
		}
		since, waits := waitingSince(s, queue)
		if !waits {
			continue
		}
		if stalls := readerExpected(s, queue.Name, since).Add(Patience); s.Now.Before(stalls) {
			next = core.Earliest(next, stalls)
			continue
		}
		queue.Stalled = true
		s.MailQueues().Put(queue)
		s.Trouble(core.Say("alert.mail_stalled").With("Name", queue.Name).Counting(queue.Depth).WithTime("Since", queue.Oldest))
		if told++; told == StallsAtOnce {
			return s.Now
		}
	}
	return next
}

// waitingSince leaves out the letters that a live run has been handed: they stay in the queue, but
// are being read.
func waitingSince(s *scene.Scene, queue core.MailQueue) (time.Time, bool) {
	var handed []core.LetterID
	for run := range s.Runs().In(core.UnfinishedRunsOfJob(queue.Name)) {
		if run.Status.IsLive() {
			handed = append(handed, run.Errand.Mail...)
		}
	}
	if len(handed) == 0 {
		return queue.Moved, true
	}
	for letter := range s.Letters().In(core.UnreadLettersTo(queue.Name)) {
		if !slices.Contains(handed, letter.ID) {
			return slices.MaxFunc([]time.Time{queue.Moved, letter.Sent}, time.Time.Compare), true
		}
	}
	return time.Time{}, false
}

// readerExpected allows for a resident's working hours, and for a job that reads when it next runs.
func readerExpected(s *scene.Scene, name string, since time.Time) time.Time {
	job, isJob := s.Config.Job(name)
	switch {
	case !isJob:
	case job.Resident:
		return NextWorkingTime(job, since)
	case job.Schedule != nil:
		if slot := job.Schedule.Next(since); !slot.IsZero() {
			return slot
		}
	}
	return since
}

// NextWorkingTime is at itself, or else when a resident's hours next begin.
func NextWorkingTime(job *core.Job, at time.Time) time.Time {
	if job.Hours.IsEmpty() || job.Hours.Contains(at.In(job.Zone)) {
		return at
	}
	return job.Hours.From.Next(at.In(job.Zone))
}
