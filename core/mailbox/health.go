package mailbox

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/txn"
)

// StallAfter is how long a queue may go unread, once its reader is expected, before the owner is told.
const StallAfter = 30 * time.Minute

// MarkStalled tells the owner, once, of each queue that nobody reads.
var MarkStalled = SweepQueues(stallsAt, func(tx *txn.Tx, queue core.MailQueue) {
	queue.Stalled = true
	tx.MailQueues().Put(queue)
	tx.Log(core.Event{Kind: core.Trouble, Text: stalled(tx, queue, 1)})
	tx.Alert(stalled(tx, queue, queue.Depth))
})

// stallsAt is when a queue will have gone unread for too long. It is zero if no mail waits, or the owner has been told.
func stallsAt(tx *txn.Tx, queue core.MailQueue) time.Time {
	if queue.Stalled || queue.Readable() == 0 {
		return time.Time{}
	}
	since, waits := waitingSince(tx, queue)
	if !waits {
		return time.Time{}
	}
	return readerExpected(tx, queue.Name, since).Add(StallAfter)
}

// stalled says that nobody reads a queue. The journal and Troubles give a count of one, so that their words stay the
// same as more mail comes, and a report shows them once.
func stalled(tx *txn.Tx, queue core.MailQueue, count int) core.Phrase {
	text := core.Say("alert.mail_stalled").With("Name", queue.Name).Counting(count).WithTime("Since", queue.Oldest)
	return config.DidYouMean(text, Mistyped(tx, queue.Name))
}

// Troubles lists the queues whose mail is held, and then those that nobody reads. The queue of a paused job is
// unread by the owner's own choice.
func Troubles(tx *txn.Tx) []core.Phrase {
	const most = 10
	var troubles []core.Phrase
	var unread []core.MailQueue
	pause := tx.Pause().Get()
	for queue := range tx.MailQueues().All() {
		if queue.Held > 0 {
			troubles = append(troubles, queue.HeldBecause)
		}
		if _, isJob := tx.Config.Job(queue.Name); queue.Stalled && (!isJob || !pause.Covers(queue.Name)) {
			unread = append(unread, queue)
		}
	}
	total := len(troubles) + len(unread)
	for _, queue := range unread[:min(len(unread), most)] {
		troubles = append(troubles, stalled(tx, queue, 1))
	}
	if total > most {
		return append(troubles[:most], core.Say("alert.mail_more").Counting(total-most))
	}
	return troubles
}

// waitingSince is when a queue's mail began to wait, and false if none waits. Messages that a live run has been
// given do not count: they stay in the queue, but are being read.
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
	unread := tx.Mail().In(core.UnreadMailFor(queue.Name))
	for _, mail := range core.Page(unread, 0, min(len(handed)+1, queue.Readable())) {
		if !slices.Contains(handed, mail.ID) {
			return slices.MaxFunc([]time.Time{queue.Moved, mail.Sent}, time.Time.Compare), true
		}
	}
	return time.Time{}, false
}

// readerExpected is when mail that has waited since an instant should first be read: when a resident's hours begin,
// or at a scheduled job's next slot, or else at once.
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

// NextWorkingTime returns at if it is inside a resident's hours, or else the time at which they next begin.
func NextWorkingTime(job *core.Job, at time.Time) time.Time {
	if job.Hours.IsEmpty() || job.Hours.Contains(at.In(job.Zone)) {
		return at
	}
	return job.Hours.From.Next(at.In(job.Zone))
}
