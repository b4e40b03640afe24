package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runindex"
)

var (
	// GetCalendar gives the outcomes of each job's runs on each day of a month. Children do not count.
	GetCalendar = query("calendar", OwnerOnly, getCalendar)
	// ListRunsOfDay lists the runs that the calendar counts on one day, newest first.
	ListRunsOfDay = query("runs.day", OwnerOnly, listRunsOfDay)
	// GetMonthCosts gives what was spent in a month, by day and by job.
	GetMonthCosts = query("cost.month", OwnerOnly, getMonthCosts)

	historyOps = []Operation{GetCalendar, ListRunsOfDay, GetMonthCosts, Search}
)

const monthLayout = "2006-01"

// MonthListing chooses a month in the owner's zone. Its Skip and Limit count jobs.
type MonthListing struct {
	// Month is as 2006-01, or empty for the present one.
	Month string `json:"month,omitempty"`
	Listing
}

// DayListing chooses a part of the runs of one day in the owner's zone.
type DayListing struct {
	Day core.Day `json:"day"`
	Listing
}

// Month names a month and its neighbours, each as 2006-01. Later is empty from the present month on.
type Month struct {
	Month   string `json:"month"`
	Earlier string `json:"earlier"`
	Later   string `json:"later,omitempty"`
}

// Calendar is a month of outcomes.
type Calendar struct {
	Month
	// Days has every day of the month, with the runs of all JobCount jobs.
	Days []DayOutcomes `json:"days"`
	// Jobs are the chosen part of the JobCount jobs that have runs in the month, by name.
	Jobs     []JobOutcomes `json:"jobs"`
	JobCount int           `json:"job_count"`
}

// JobOutcomes is one job's part of a Calendar. It has only the days with runs, oldest first.
type JobOutcomes struct {
	Job  string        `json:"job"`
	Days []DayOutcomes `json:"days"`
}

// DayOutcomes counts the runs of one day. ListRunsOfDay lists them.
type DayOutcomes struct {
	Day  core.Day `json:"day"`
	Runs int      `json:"runs"`
	// Statuses counts them by status, with those that most need a look first. Run is the newest that has the first.
	Statuses []StatusCount `json:"statuses"`
	Run      core.RunID    `json:"run,string,omitempty"`
}

// StatusCount is how many runs have a status.
type StatusCount struct {
	Status core.RunStatus `json:"status"`
	Runs   int            `json:"runs"`
}

// month reads what was typed. It also gives the days of the month.
func (tx *opTx) month(typed string) (month Month, days []core.Day, err error) {
	present := tx.Now.In(tx.Preferences.Zone).Format(monthLayout)
	first, err := time.Parse(monthLayout, cmp.Or(strings.TrimSpace(typed), present))
	if err != nil {
		return month, nil, core.Say("history.bad_month").With("Text", shortened(typed)).With("Example", present)
	}
	month = Month{Month: first.Format(monthLayout), Earlier: first.AddDate(0, -1, 0).Format(monthLayout)}
	if month.Month < present {
		month.Later = first.AddDate(0, 1, 0).Format(monthLayout)
	}
	for day := first; day.Month() == first.Month(); day = day.AddDate(0, 0, 1) {
		days = append(days, core.DayOf(day))
	}
	return month, days, nil
}

func getCalendar(tx *opTx, listing MonthListing) (Calendar, error) {
	month, days, err := tx.month(listing.Month)
	if err != nil {
		return Calendar{}, err
	}
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return Calendar{}, err
	}
	all := runindex.Outcomes(tx.records(), days, tx.Preferences.Zone, job)
	byDay, byJob := map[core.Day][]runindex.Outcome{}, map[string][]runindex.Outcome{}
	for _, outcome := range all {
		name := core.FoldName(outcome.Job)
		byDay[outcome.Day], byJob[name] = append(byDay[outcome.Day], outcome), append(byJob[name], outcome)
	}
	return Calendar{
		Month: month, JobCount: len(byJob),
		Days: recordsOf(days, func(day core.Day) DayOutcomes { return countOutcomes(day, byDay[day]) }),
		Jobs: page(listing.Listing, slices.Values(slices.Sorted(maps.Keys(byJob))), func(name string) JobOutcomes {
			return jobOutcomes(byJob[name])
		}),
	}, nil
}

// jobOutcomes takes the outcomes of one job, newest first.
func jobOutcomes(outcomes []runindex.Outcome) JobOutcomes {
	record := JobOutcomes{Job: outcomes[0].Job}
	slices.SortStableFunc(outcomes, func(a, b runindex.Outcome) int { return cmp.Compare(a.Day, b.Day) })
	for len(outcomes) > 0 {
		day, count := outcomes[0].Day, 1
		for count < len(outcomes) && outcomes[count].Day == day {
			count++
		}
		record.Days, outcomes = append(record.Days, countOutcomes(day, outcomes[:count])), outcomes[count:]
	}
	return record
}

// statusesByConcern has first those that most need a look.
var statusesByConcern = []core.RunStatus{
	core.RunFailed, core.RunInterrupted, core.RunLimited, core.RunMissed, core.RunStopped,
	core.RunWaiting, core.RunRunning, core.RunDone, core.RunQueued, core.RunSkipped,
}

// countOutcomes takes the outcomes of one day, newest first.
func countOutcomes(day core.Day, outcomes []runindex.Outcome) DayOutcomes {
	record := DayOutcomes{Day: day, Runs: len(outcomes), Statuses: []StatusCount{}}
	for _, status := range statusesByConcern {
		count := 0
		for _, outcome := range outcomes {
			if outcome.Status == status {
				record.Run, count = cmp.Or(record.Run, outcome.Run), count+1
			}
		}
		if count > 0 {
			record.Statuses = append(record.Statuses, StatusCount{status, count})
		}
	}
	return record
}

func listRunsOfDay(tx *opTx, listing DayListing) ([]Run, error) {
	if _, err := time.Parse(time.DateOnly, string(listing.Day)); err != nil {
		return nil, core.Say("history.bad_day").With("Text", shortened(string(listing.Day))).
			With("Example", string(core.DayOf(tx.Now.In(tx.Preferences.Zone))))
	}
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	outcomes := runindex.Outcomes(tx.records(), []core.Day{listing.Day}, tx.Preferences.Zone, job)
	return page(listing.Listing, func(yield func(core.Run) bool) {
		for _, outcome := range outcomes {
			if listing.Before != 0 && uint64(outcome.Run) >= listing.Before {
				continue
			}
			if run, found := tx.Runs().Get(outcome.Run); found && !yield(run) {
				return
			}
		}
	}, tx.runRecord), nil
}
