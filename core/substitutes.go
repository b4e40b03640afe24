package core

import "time"

// These are read in place of damaged records whose absence would allow or repeat something.

// lastActivity is the time of the journal's newest event.
func lastActivity(tx *Tx) time.Time {
	event, _ := First(tx.Journal().Newest())
	return event.At
}

// pauseOfAll stands in for a pause, which may have been that of a stopall.
func pauseOfAll(tx *Tx) Pause { return Pause{All: true, Since: lastActivity(tx)} }

// claimedAtLastReport keeps a report that is owed from being skipped.
func claimedAtLastReport(tx *Tx) ReportState {
	line, _ := First(tx.Diary().Newest())
	return ReportState{Claimed: line.At}
}

// finishedInput keeps an input from being acted on if the service repeats it.
func finishedInput(tx *Tx, id string) InboxEntry {
	return InboxEntry{Input: Input{ID: InputID(id)}, Received: lastActivity(tx), Executed: true, Done: true}
}

// spendingInLedger adds up a day again, so that its budget is not given a second time.
func spendingInLedger(tx *Tx, day string) Spending {
	total := Spending{Day: Day(day)}
	for entry := range tx.Ledger().Newest() {
		if DayOf(entry.At) < total.Day {
			break
		}
		if DayOf(entry.At) == total.Day {
			total.Runs, total.Cost = total.Runs+1, total.Cost.Plus(entry.Cost)
		}
	}
	return total
}

// queueOfUnread counts a queue again, so that its mail is still delivered.
func queueOfUnread(tx *Tx, name string) MailQueue {
	unread := UnreadMailFor(name)
	oldest, found := First(tx.Mail().In(unread))
	if found {
		name = oldest.To
	}
	return MailQueue{Name: name, Depth: tx.Mail().Count(unread), Oldest: oldest.Sent, Moved: lastActivity(tx)}
}
