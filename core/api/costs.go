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
	rest, err := listCosts(tx, listing)
	summary := []Spending{}
	for len(rest) > 0 {
		day := rest
		if next := slices.IndexFunc(rest, func(one Spending) bool { return one.Day != rest[0].Day }); next >= 0 {
			day = rest[:next]
		}
		summary, rest = append(summary, foldCheapest(day)...), rest[len(day):]
	}
	return summary, err
}

// foldCheapest leaves a day's records as they are, unless there are more than anyone reads.
func foldCheapest(day []Spending) []Spending {
	const shown = 20
	if len(day) <= shown+1 {
		return day
	}
	slices.SortFunc(day, func(a, b Spending) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Job, b.Job))
	})
	others := Spending{Day: day[0].Day, Others: len(day) - shown}
	for _, one := range day[shown:] {
		others.Runs, others.Spent = others.Runs+one.Runs, others.Spent.Plus(one.Spent)
	}
	others.Cost = others.Spent.Dollars
	return append(day[:shown], others)
}
