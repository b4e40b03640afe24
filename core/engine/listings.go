package engine

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Range is one page of a listing. Ask for one more than is shown, to learn whether there is a next.
type Range struct {
	Skip  int `json:"skip,omitempty"`
	Limit int `json:"limit"`
}

// JobInfo is a job in a listing.
type JobInfo struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule,omitempty"`
	// Agents has one name for each step.
	Agents []string  `json:"agents"`
	Dir    string    `json:"dir"`
	Hosts  []string  `json:"hosts,omitempty"`
	Next   time.Time `json:"next,omitzero"`
	Paused bool      `json:"paused"`
	// Last is how the job's newest run stands, or empty when it has none.
	Last    core.RunStatus `json:"last,omitempty"`
	LastRun core.RunID     `json:"last_run,omitempty"`
}

// Jobs lists the jobs in the config's order.
func (e *Engine) Jobs(page Range) ([]JobInfo, error) {
	return query(e, func(tx *txn.Tx) (infos []JobInfo, _ error) {
		pause, slots := tx.Pause().Get(), nextSlots{}
		for _, job := range core.Page(slices.Values(tx.Config.Jobs), page.Skip, page.Limit) {
			info := JobInfo{Name: job.Name, Dir: job.Dir, Hosts: job.Hosts, Next: slots.of(tx, job), Paused: pause.Covers(job.Name)}
			if job.Schedule != nil {
				info.Schedule = job.Schedule.String()
			}
			for _, step := range job.Steps {
				info.Agents = append(info.Agents, step.Agent)
			}
			for run := range tx.Runs().NewestIn(core.RunsOfJob(job.Name)) {
				if run.Parent == 0 && !run.IsForLater(tx.Now) {
					info.Last, info.LastRun = run.Status, run.ID
					break
				}
			}
			infos = append(infos, info)
		}
		return infos, nil
	})
}

// Runs lists the runs of one job, or of all when job is empty, newest first.
func (e *Engine) Runs(job string, page Range) ([]core.Run, error) {
	return query(e, func(tx *txn.Tx) ([]core.Run, error) {
		if job == "" {
			return core.Page(tx.Runs().Newest(), page.Skip, page.Limit), nil
		}
		// A job that has left the config still has its history.
		if _, hasRun := core.First(tx.Runs().NewestIn(core.RunsOfJob(job))); !hasRun {
			found, err := tx.Config.FindJob(job)
			if err != nil {
				return nil, err
			}
			job = found.Name
		}
		return core.Page(tx.Runs().NewestIn(core.RunsOfJob(job)), page.Skip, page.Limit), nil
	})
}

// FindRun finds one run. Its log is at Config.LogFile.
func (e *Engine) FindRun(id core.RunID) (core.Run, error) {
	return query(e, func(tx *txn.Tx) (core.Run, error) { return tx.Run(id) })
}

// Diary lists one line for each report, newest first.
func (e *Engine) Diary(page Range) ([]core.DiaryLine, error) {
	return core.Read(e.parts.Store, func(tx *core.Tx) []core.DiaryLine {
		return core.Page(tx.Diary().Newest(), page.Skip, page.Limit)
	})
}

// DayCost is one day's spending, in all and for each job.
type DayCost struct {
	Total core.Spending   `json:"total"`
	Jobs  []core.Spending `json:"jobs"`
}

// Costs lists the days on which something was spent, newest first. The job with no name is the
// report's prose.
func (e *Engine) Costs(page Range) ([]DayCost, error) {
	return core.Read(e.parts.Store, func(tx *core.Tx) (days []DayCost) {
		for _, total := range core.Page(tx.DaySpending().Newest(), page.Skip, page.Limit) {
			days = append(days, DayCost{total, slices.Collect(tx.JobSpending().In(core.SpendingOn(total.Day)))})
		}
		return days
	})
}

// Reports lists the stored reports, newest first. The digest package draws them.
func (e *Engine) Reports(page Range) ([]core.Report, error) {
	return core.Read(e.parts.Store, func(tx *core.Tx) []core.Report {
		return core.Page(tx.Reports().Newest(), page.Skip, page.Limit)
	})
}
