package api

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

var (
	// ListCosts lists what each job, or one, spent on each day on which it spent anything, newest first.
	// The listing's Skip and Limit count days.
	ListCosts = query("cost", OwnerAndAssistant, listCosts)

	costOps = []Operation{ListCosts}
)

// Spending is what one job cost on one day. The job with no name is the report's prose and plain words.
type Spending struct {
	Day   core.Day     `json:"day"`
	Job   string       `json:"job"`
	Runs  int          `json:"runs"`
	Cost  core.Dollars `json:"cost"`
	Spent core.Cost    `json:"spent,omitzero"`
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
	return recordsOf(slices.Concat(page(listing, days, onDay)...), func(spending core.Spending) Spending {
		return Spending{spending.Day, spending.Job, spending.Runs, spending.Cost.Dollars, spending.Cost}
	}), nil
}
