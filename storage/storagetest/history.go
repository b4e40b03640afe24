package storagetest

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// UsualSummary is that of every run in the benchmarks' year of history.
const UsualSummary = "Looked at the open bugs, fixed the oldest, and ran the tests, which all pass."

// AddFinishedRun stores a run with its events, notes and cost, and a task for one run in 500.
func AddFinishedRun(tx *core.Tx, job, summary string, at time.Time) {
	run := tx.AddRun(core.Run{
		Job: job, Cause: core.BySchedule, Agent: "claude", Status: core.RunDone, Summary: summary,
		Slot: at, Created: at, Started: at, Ended: at, Cost: core.Cost{Dollars: 0.25, Models: []string{"opus"}},
	})
	tx.Record(core.Event{At: at, Kind: core.RunStarted, Job: job, Run: run.ID})
	tx.Record(core.Event{At: at, Kind: core.RunEnded, Job: job, Run: run.ID})
	tx.Notes().Put(core.Notes{Run: run.ID, Job: job, At: at, NoteParts: core.NoteParts{InBrief: summary}})
	tx.Charge(core.LedgerEntry{At: at, Job: job, Run: run.ID, Cost: run.Cost})
	if run.ID%500 == 0 {
		tx.AddTask(core.Task{Kind: core.TicketTask, Job: job, Run: run.ID, Title: summary, Opened: at})
	}
}
