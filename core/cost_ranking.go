package core

import (
	"cmp"
	"slices"
)

// rankedJobs is how many jobs a Ranking names.
const rankedJobs = 21

// Ranking names the jobs that spent most on one day, so that a day of many jobs is summed up without reading each.
// It is written again for each run, and a transaction's size is limited, so it does not repeat the jobs' totals.
type Ranking struct {
	Day Day `json:"day"`
	// Runs are those of the day that it covers, and Jobs counts their jobs.
	Runs int `json:"runs"`
	Jobs int `json:"jobs"`
	// Top is in no order.
	Top []string `json:"top"`
}

var rankings = &Schema[Day, Ranking]{Name: "ranking", ID: func(r Ranking) Day { return r.Day }, Key: TextKey[Day]}

// Rankings holds a ranking for each day that began with this table there. Read one through TopSpending.
func (tx *Tx) Rankings() Table[Day, Ranking] { return rankings.In(tx) }

// TopSpending lists the most expensive jobs of the day that has a total, in that order, and counts all its jobs.
// It reads every job's total where the day's ranking is missing or behind, or names a total that is damaged.
func (tx *Tx) TopSpending(total Spending) (top []Spending, jobs int) {
	if ranking, found := tx.Rankings().Get(total.Day); found && ranking.Runs == total.Runs {
		if totals := tx.spendingIn(ranking); len(totals) == min(ranking.Jobs, rankedJobs) {
			return mostExpensive(totals), ranking.Jobs
		}
	}
	all := slices.Collect(tx.SpendingOn(total.Day))
	return mostExpensive(all), len(all)
}

func (tx *Tx) spendingIn(ranking Ranking) (totals []Spending) {
	for _, job := range ranking.Top {
		if spending, found := tx.SpendingOf(ranking.Day, job); found {
			totals = append(totals, spending)
		}
	}
	return totals
}

func mostExpensive(totals []Spending) []Spending {
	slices.SortFunc(totals, func(a, b Spending) int {
		return cmp.Or(cmp.Compare(b.Cost.Dollars, a.Cost.Dollars), cmp.Compare(a.Job, b.Job))
	})
	return totals[:min(len(totals), rankedJobs)]
}

// rankSpending takes in a job's total after one more run. A total only grows, so no other job can enter the top.
func (tx *Tx) rankSpending(dayBefore, ofJob Spending) {
	ranking, _ := tx.Rankings().Get(ofJob.Day)
	if ranking.Runs != dayBefore.Runs {
		return
	}
	ranking.Day, ranking.Runs = ofJob.Day, ranking.Runs+1
	if ofJob.Runs == 1 {
		ranking.Jobs++
	}
	if !slices.ContainsFunc(ranking.Top, func(job string) bool { return SameName(job, ofJob.Job) }) {
		top := mostExpensive(append(tx.spendingIn(ranking), ofJob))
		ranking.Top = nil
		for _, spending := range top {
			ranking.Top = append(ranking.Top, spending.Job)
		}
	}
	tx.Rankings().Put(ranking)
}
