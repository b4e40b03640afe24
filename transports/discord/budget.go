package discord

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// ConnectionBudget limits new gateway sessions, because Discord resets a bot's token after 1,000 in a day.
// It is stored, since only a daemon that keeps crashing would reach that number.
type ConnectionBudget struct {
	// Full is when the budget will have refilled completely.
	Full time.Time `json:"full,omitzero"`
}

// These allow at most 860 sessions in any 24 hours.
const (
	connectionBurst = 500
	connectionEvery = 4 * time.Minute
)

// Spend takes one session from the budget, or else says how long it is until there is one.
func (b *ConnectionBudget) Spend(now time.Time) (wait time.Duration) {
	const whole = connectionBurst * connectionEvery
	// The upper bound matters only after the clock was set back.
	owed := min(max(b.Full.Sub(now), 0), whole)
	wait = max(owed+connectionEvery-whole, 0)
	if wait == 0 {
		owed += connectionEvery
	}
	b.Full = now.Add(owed)
	return wait
}

// ConnectionBudgetIn returns the cell that holds the budget.
func ConnectionBudgetIn(tx *core.Tx) core.Cell[ConnectionBudget] {
	return core.CellIn[ConnectionBudget](tx, "connection-budget")
}
