package mailbox

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// StallAfter is how long a queue may stand still, once its reader is expected, before the owner is told.
const StallAfter = 30 * time.Minute

// StallBatch bounds the queues that one transaction reports.
const StallBatch = 16

// CheckHealth tells the owner, once, of each queue that does not move. It returns when to look again.
func CheckHealth(tx *txn.Tx) (next time.Time) {
	told := 0
	for queue := range tx.MailQueues().All() {
		if queue.Stalled {
			continue
		}
		since, waits := waitingSince(tx, queue)
		if !waits {
			continue
		}
		if stalls := readerExpected(tx, queue.Name, since).Add(StallAfter); tx.Now.Before(stalls) {
			next = core.Earliest(next, stalls)
			continue
		}
		queue.Stalled = true
		tx.MailQueues().Put(queue)
		tx.Trouble(core.Say("alert.mail_stalled").With("Name", queue.Name).Counting(queue.Depth).WithTime("Since", queue.Oldest))
		if told++; told == StallBatch {
			return tx.Now
		}
	}
	return next
}

// waitingSince leaves out the letters that a live run has been handed: they stay in the queue, but
// are being read.
func waitingSince(tx *txn.Tx, queue core.MailQueue) (time.Time, bool) {
	var handed []core.MailID
	for run := range tx.Runs().In(core.UnfinishedRunsOfJob(queue.Name)) {
		if run.Status.IsLive() {
			handed = append(handed, run.Params.Mail...)
		}
	}
	if len(handed) == 0 {
		return queue.Moved, true
	}
	for mail := range tx.Mail().In(core.UnreadMailFor(queue.Name)) {
		if !slices.Contains(handed, mail.ID) {
			return slices.MaxFunc([]time.Time{queue.Moved, mail.Sent}, time.Time.Compare), true
		}
	}
	return time.Time{}, false
}

// readerExpected allows for a resident's working hours, and for a job that reads when it next runs.
func readerExpected(tx *txn.Tx, name string, since time.Time) time.Time {
	job, isJob := tx.Config.Job(name)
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
