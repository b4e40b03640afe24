package api

import (
	"cmp"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// MonthCosts is what a month cost.
type MonthCosts struct {
	Month
	// Total and Days cover all JobCount jobs. Days has every day of the month. Neither names a Job, nor Total a Day.
	Total Spending   `json:"total"`
	Days  []Spending `json:"days"`
	// Jobs are the chosen part of the JobCount jobs that spent anything, those that spent most first.
	Jobs     []JobCosts `json:"jobs"`
	JobCount int        `json:"job_count"`
}

// JobCosts is one job's total for a month, which names no Day, with the days on which it spent anything.
type JobCosts struct {
	Spending
	Days []Spending `json:"days"`
}

func (s *Spending) add(more core.Spending) {
	s.Runs, s.Spent = s.Runs+more.Runs, s.Spent.Plus(more.Cost)
	s.Cost = s.Spent.Dollars
}

func getMonthCosts(tx *opTx, listing MonthListing) (MonthCosts, error) {
	month, days, err := tx.month(listing.Month)
	if err != nil {
		return MonthCosts{}, err
	}
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return MonthCosts{}, err
	}
	costs := MonthCosts{Month: month}
	for _, day := range days {
		total, _ := tx.DaySpending().Get(day)
		if job != "" {
			total, _ = tx.SpendingOf(day, job)
		}
		costs.Total.add(total)
		costs.Days = append(costs.Days, spendingRecord(core.Spending{Day: day, Runs: total.Runs, Cost: total.Cost}))
	}
	jobs := tx.spendingByJob(days, job)
	slices.SortFunc(jobs, func(a, b *jobSpending) int {
		return cmp.Or(cmp.Compare(b.dollars, a.dollars), cmp.Compare(a.name, b.name))
	})
	costs.JobCount, costs.Jobs = len(jobs), page(listing.Listing, slices.Values(jobs), (*jobSpending).record)
	return costs, nil
}

// jobSpending is what one job spent on some days.
type jobSpending struct {
	// name is folded.
	name    string
	dollars core.Dollars
	days    []core.Spending
}

func (j *jobSpending) record() (costs JobCosts) {
	for _, day := range j.days {
		costs.Job = day.Job
		costs.add(day)
		costs.Days = append(costs.Days, spendingRecord(day))
	}
	return costs
}

// spendingByJob covers one job, or all.
func (tx *opTx) spendingByJob(days []core.Day, job string) (jobs []*jobSpending) {
	byName := map[string]*jobSpending{}
	add := func(spending core.Spending) {
		name := core.FoldName(spending.Job)
		one := byName[name]
		if one == nil {
			one = &jobSpending{name: name}
			byName[name], jobs = one, append(jobs, one)
		}
		one.dollars, one.days = one.dollars+spending.Cost.Dollars, append(one.days, spending)
	}
	for _, day := range days {
		if job == "" {
			for spending := range tx.SpendingOn(day) {
				add(spending)
			}
		} else if spending, found := tx.SpendingOf(day, job); found {
			add(spending)
		}
	}
	return jobs
}
