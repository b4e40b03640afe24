package core

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Dollars is an amount of money.
type Dollars float64

// IsAmount reports whether a figure from outside can be money: not negative, absurd or NaN.
func (d Dollars) IsAmount() bool { return d >= 0 && d <= math.MaxInt32 }

// Tokens counts what a model read and wrote. Input leaves out CachedInput.
type Tokens struct {
	Input       int64 `json:"input,omitempty"`
	CachedInput int64 `json:"cached_input,omitempty"`
	Output      int64 `json:"output,omitempty"`
}

// Total counts all kinds together.
func (t Tokens) Total() int64 { return t.Input + t.CachedInput + t.Output }

// Plus adds two counts.
func (t Tokens) Plus(more Tokens) Tokens {
	return Tokens{t.Input + more.Input, t.CachedInput + more.CachedInput, t.Output + more.Output}
}

// Prices are dollars for a million tokens.
type Prices struct{ Input, CachedInput, Output Dollars }

// Of is the price of some tokens.
func (p Prices) Of(t Tokens) Dollars {
	return (p.Input*Dollars(t.Input) + p.CachedInput*Dollars(t.CachedInput) + p.Output*Dollars(t.Output)) / 1e6
}

// Cost is what was spent, and how well that is known.
type Cost struct {
	Dollars Dollars  `json:"dollars,omitempty"`
	Tokens  Tokens   `json:"tokens,omitzero"`
	Models  []string `json:"models,omitempty"`
	// Estimated says that some dollars were worked out from tokens, as there was no final figure.
	Estimated bool `json:"estimated,omitempty"`
	// Subscription says that some dollars are what a subscription's use would have cost.
	Subscription bool `json:"subscription,omitempty"`
	// Unpriced counts the tokens that have no price. They are shown as tokens, never as $0.
	Unpriced int64 `json:"unpriced,omitempty"`
}

// IsZero reports whether nothing was spent.
func (c Cost) IsZero() bool { return c.Dollars == 0 && c.Tokens.Total() == 0 }

// Plus adds two costs.
func (c Cost) Plus(more Cost) Cost {
	models := slices.Concat(c.Models, more.Models)
	slices.Sort(models)
	return Cost{
		Dollars:      c.Dollars + more.Dollars,
		Tokens:       c.Tokens.Plus(more.Tokens),
		Models:       slices.Compact(models),
		Estimated:    c.Estimated || more.Estimated,
		Subscription: c.Subscription || more.Subscription,
		Unpriced:     c.Unpriced + more.Unpriced,
	}
}

// Minus takes a part from a cost. What is known of the whole, such as its models, stays.
func (c Cost) Minus(part Cost) Cost {
	// What is less than this is left by rounding, and would be shown as under a cent.
	const least = 1e-9
	if c.Dollars -= part.Dollars; c.Dollars < least {
		c.Dollars = 0
	}
	c.Unpriced -= part.Unpriced
	c.Tokens = c.Tokens.Plus(Tokens{-part.Tokens.Input, -part.Tokens.CachedInput, -part.Tokens.Output})
	return c
}

// BudgetTrouble says that the daily budget is spent. The report knows the runs that were skipped for it by this phrase.
func BudgetTrouble(budget Dollars) Phrase { return Say("alert.budget").WithMoney("Amount", budget) }

// LedgerID orders the ledger.
type LedgerID uint64

// LedgerEntry is the cost of one run. Entries never expire.
type LedgerEntry struct {
	ID   LedgerID  `json:"id"`
	At   time.Time `json:"at"`
	Job  string    `json:"job"`
	Run  RunID     `json:"run"`
	Cost Cost      `json:"cost"`
}

// Day is a date in the owner's zone, as 2006-01-02.
type Day string

// DayOf is the date of at in its own zone.
func DayOf(at time.Time) Day { return Day(at.Format(time.DateOnly)) }

// Spending is the ledger's sum for one day: for one job, or for all when Job is empty.
type Spending struct {
	Day  Day    `json:"day"`
	Job  string `json:"job,omitempty"`
	Runs int    `json:"runs"`
	Cost Cost   `json:"cost"`
}

var (
	ledger = &Schema[LedgerID, LedgerEntry]{
		Name: "ledger",
		ID:   func(e LedgerEntry) LedgerID { return e.ID },
		Key:  NumberKey[LedgerID],
	}
	daySpending = &Schema[Day, Spending]{
		Name: "day-spending",
		ID:   func(s Spending) Day { return s.Day },
		Key:  TextKey[Day],

		Substitute: spendingInLedger,
	}
	jobSpending = &Schema[string, Spending]{
		Name: "job-spending",
		ID:   func(s Spending) string { return string(s.Day) + "/" + s.Job },
		Key:  FoldName,
	}
)

// Ledger holds every cost, in order.
func (tx *Tx) Ledger() Table[LedgerID, LedgerEntry] { return ledger.In(tx) }

// DaySpending holds each day's total.
func (tx *Tx) DaySpending() Table[Day, Spending] { return daySpending.In(tx) }

// JobSpending holds each day's total for each job.
func (tx *Tx) JobSpending() Table[string, Spending] { return jobSpending.In(tx) }

// SpendingOn lists what each job spent on one day, by name.
func (tx *Tx) SpendingOn(day Day) iter.Seq[Spending] {
	table := tx.JobSpending()
	return table.records(KeyRange{Prefix: table.prefix() + jobSpending.ID(Spending{Day: day})})
}

// SpendingOf is what one job spent on one day.
func (tx *Tx) SpendingOf(day Day, job string) (Spending, bool) {
	return tx.JobSpending().Get(jobSpending.ID(Spending{Day: day, Job: job}))
}

// Charge appends an entry to the ledger and adds it to the totals of the day that entry.At has in
// its own zone.
func (tx *Tx) Charge(entry LedgerEntry) {
	entry.ID = NextNumber[LedgerID](tx, ledger.Name)
	tx.Ledger().Put(entry)

	day := DayOf(entry.At)
	total, _ := tx.DaySpending().Get(day)
	tx.DaySpending().Put(Spending{Day: day, Runs: total.Runs + 1, Cost: total.Cost.Plus(entry.Cost)})
	ofJob, _ := tx.SpendingOf(day, entry.Job)
	ofJob = Spending{Day: day, Job: entry.Job, Runs: ofJob.Runs + 1, Cost: ofJob.Cost.Plus(entry.Cost)}
	tx.JobSpending().Put(ofJob)
	tx.rankSpending(total, ofJob)
}
