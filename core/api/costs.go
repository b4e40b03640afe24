package api

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

var (
	// ListCosts lists what each job, or one, spent on each day on which it spent anything, newest first.
	// The listing's Skip and Limit count days.
	ListCosts = query("cost", OwnerAndAssistant, listCosts)
	// SumUpCosts is ListCosts for a person to read. A day has a record for each of its most expensive jobs, and one for
	// all the others.
	SumUpCosts = query("cost.summary", OwnerOnly, sumUpCosts)

	costOps = []Operation{ListCosts, SumUpCosts}
)

// Spending is what one job cost on one day. The job with no name is the report's prose and plain words.
type Spending struct {
	Day   core.Day     `json:"day"`
	Job   string       `json:"job"`
	Runs  int          `json:"runs"`
	Cost  core.Dollars `json:"cost"`
	Spent core.Cost    `json:"spent,omitzero"`
	// Others, which only SumUpCosts sets, counts the jobs that a record stands for. It then has no Job.
	Others int `json:"others,omitempty"`
}

func listCosts(tx *opTx, listing Listing) ([]Spending, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	days := tx.DaySpending().Newest()
	onDay := func(total core.Spending) []core.Spending {
		return slices.Collect(tx.SpendingOn(total.Day))
	}
	if job != "" {
		onDay = func(total core.Spending) []core.Spending {
			if spending, found := tx.SpendingOf(total.Day, job); found {
				return []core.Spending{spending}
			}
			return nil
		}
		days = where(days, func(total core.Spending) bool { return onDay(total) != nil })
	}
	return recordsOf(slices.Concat(page(listing, days, onDay)...), spendingRecord), nil
}

func spendingRecord(spending core.Spending) Spending {
	return Spending{
		Day: spending.Day, Job: spending.Job, Runs: spending.Runs, Cost: spending.Cost.Dollars, Spent: spending.Cost,
	}
}

func sumUpCosts(tx *opTx, listing Listing) ([]Spending, error) {
	if job, err := tx.jobOrAll(listing.Job); err != nil || job != "" {
		return listCosts(tx, listing)
	}
	return append([]Spending{}, slices.Concat(page(listing, tx.DaySpending().Newest(), tx.sumUpDay)...)...), nil
}

// sumUpDay gives a record for each job by its name, unless there are more than anyone reads.
func (tx *opTx) sumUpDay(total core.Spending) []Spending {
	top, jobs := tx.TopSpending(total)
	if jobs == len(top) {
		slices.SortFunc(top, func(a, b core.Spending) int {
			return cmp.Compare(core.FoldName(a.Job), core.FoldName(b.Job))
		})
		return recordsOf(top, spendingRecord)
	}
	shown := top[:len(top)-1]
	for _, one := range shown {
		total.Runs, total.Cost = total.Runs-one.Runs, total.Cost.Minus(one.Cost)
	}
	others := spendingRecord(total)
	others.Others = jobs - len(shown)
	return append(recordsOf(shown, spendingRecord), others)
}
