package core

import (
	"cmp"
	"slices"
)

// rankedJobs is how many jobs a Ranking names.
const rankedJobs = 21

// Ranking has the jobs that spent most on one day, so that a day of many jobs is summed up without reading each.
type Ranking struct {
	Day Day `json:"day"`
	// Runs are those of the day that it covers, and Jobs counts their jobs.
	Runs int `json:"runs"`
	Jobs int `json:"jobs"`
	// Top begins with the most expensive.
	Top []Spending `json:"top"`
}

var rankings = &Schema[Day, Ranking]{Name: "ranking", ID: func(r Ranking) Day { return r.Day }, Key: TextKey[Day]}

// Rankings holds a ranking for each day that began with this table there. Read one through RankingOf.
func (tx *Tx) Rankings() Table[Day, Ranking] { return rankings.In(tx) }

// RankingOf gives the ranking of the day that has a total. One that is missing or behind is made from the jobs' totals.
func (tx *Tx) RankingOf(total Spending) Ranking {
	if stored, found := tx.Rankings().Get(total.Day); found && stored.Runs == total.Runs {
		return stored
	}
	ranking := Ranking{Day: total.Day, Runs: total.Runs, Top: slices.Collect(tx.SpendingOn(total.Day))}
	ranking.Jobs = len(ranking.Top)
	ranking.keepTop()
	return ranking
}

func (r *Ranking) keepTop() {
	slices.SortFunc(r.Top, func(a, b Spending) int {
		return cmp.Or(cmp.Compare(b.Cost.Dollars, a.Cost.Dollars), cmp.Compare(a.Job, b.Job))
	})
	r.Top = r.Top[:min(len(r.Top), rankedJobs)]
}

// rankSpending takes in a job's total after one more run. A total only grows, so no other job can enter the top.
func (tx *Tx) rankSpending(dayBefore, ofJob Spending) {
	ranking, _ := tx.Rankings().Get(ofJob.Day)
	if ranking.Runs != dayBefore.Runs {
		return
	}
	if ofJob.Runs == 1 {
		ranking.Jobs++
	}
	others := slices.DeleteFunc(ranking.Top, func(one Spending) bool { return SameName(one.Job, ofJob.Job) })
	ranking.Day, ranking.Runs, ranking.Top = ofJob.Day, ranking.Runs+1, append(others, ofJob)
	ranking.keepTop()
	tx.Rankings().Put(ranking)
}
