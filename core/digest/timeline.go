package digest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// maxRows is as many rows as are still readable on a phone.
	maxRows = 40
	// maxBars bounds the bars and waits of all rows together.
	maxBars = 4000
	// longestTimeline bounds the time that the picture covers, as after the daemon was away for days.
	longestTimeline = 36 * time.Hour
	// A gap between two bars cannot be seen if it is less than 1/resolution of the picture's width.
	resolution = 500
)

// timeline makes the picture's rows. Give every run to survey, call chooseRows, and then give every run to add.
type timeline struct {
	core.Period
	earliest time.Time
	jobs     map[string]*timelineRow
	rows     []*timelineRow
	more     int
}

type timelineRow struct {
	job string
	// began and firstRun are those of the job's first bar.
	began     time.Time
	firstRun  core.RunID
	wentWrong bool

	bars  map[core.RunStatus][]core.Period
	waits []core.Period
	// size counts the bars and waits. Those within gap of each other are joined.
	size int
	gap  time.Duration
}

func newTimeline(now time.Time) timeline {
	return timeline{
		Period: core.Period{To: now}, earliest: now.Add(-longestTimeline), jobs: map[string]*timelineRow{},
	}
}

// barOf gives the time that a run covers, and whether the picture shows it.
func (t *timeline) barOf(run core.Run) (core.Period, bool) {
	period := core.Period{From: run.Started, To: cmp.Or(run.Ended, t.To)}
	if run.Started.IsZero() {
		period = core.Period{From: endOf(run), To: endOf(run)}
	}
	return period, run.Status != core.RunQueued && !period.To.Before(t.earliest)
}

func (t *timeline) survey(run core.Run) {
	bar, shown := t.barOf(run)
	if !shown {
		return
	}
	row := t.jobs[run.Job]
	if row == nil {
		row = &timelineRow{job: run.Job, began: bar.From, firstRun: run.ID}
		t.jobs[run.Job] = row
	}
	if bar.From.Before(row.began) {
		row.began, row.firstRun = bar.From, run.ID
	}
	row.wentWrong = row.wentWrong || run.Status != core.RunDone
}

// chooseRows gives a row to each job, in the order in which they began. When there are too many, the jobs that went
// wrong stay.
func (t *timeline) chooseRows() {
	all := slices.SortedFunc(maps.Values(t.jobs), func(x, y *timelineRow) int {
		return cmp.Or(x.began.Compare(y.began), cmp.Compare(x.firstRun, y.firstRun))
	})
	if len(all) == 0 {
		return
	}
	t.From, t.more = slices.MaxFunc([]time.Time{all[0].began, t.earliest}, time.Time.Compare), max(len(all)-maxRows, 0)
	surplus := t.more
	for _, row := range slices.Backward(all) {
		if surplus > 0 && !row.wentWrong {
			surplus--
			continue
		}
		t.rows = append(t.rows, row)
	}
	slices.Reverse(t.rows)
	t.rows, t.jobs = slices.Clone(t.rows[:min(len(t.rows), maxRows)]), map[string]*timelineRow{}
	for _, row := range t.rows {
		row.bars, row.gap = map[core.RunStatus][]core.Period{}, t.To.Sub(t.From)/resolution
		t.jobs[row.job] = row
	}
}

// statusOnBar is done for a turn that verify sent back to the agent, since the last turn says how the work ended.
func statusOnBar(run core.Run) core.RunStatus {
	if run.Failure == core.FailedVerify && run.ContinuedBy != 0 {
		return core.RunDone
	}
	return run.Status
}

// IsInBar reports whether a bar in the row of a run's job stands for that run.
func IsInBar(run core.Run, bar core.Bar) bool {
	began := cmp.Or(run.Started, endOf(run))
	return statusOnBar(run) == bar.Status && !began.Before(bar.From) && !began.After(bar.To)
}

func (t *timeline) add(run core.Run) {
	run.Status = statusOnBar(run)
	row := t.jobs[run.Job]
	bar, shown := t.barOf(run)
	if row == nil || !shown {
		return
	}
	row.bars[run.Status] = append(row.bars[run.Status], bar)
	for _, wait := range run.Waits {
		row.waits = append(row.waits, core.Period{From: wait.From, To: cmp.Or(wait.To, bar.To)})
	}
	row.size += 1 + len(run.Waits)
	if limit := maxBars / len(t.rows); row.size > 2*limit {
		row.join(limit)
	}
}

// join joins the bars that cannot be told apart, and then those ever further apart until at most limit are left.
func (r *timelineRow) join(limit int) {
	for {
		r.waits = merged(r.waits, r.gap)
		r.size = len(r.waits)
		for status, bars := range r.bars {
			r.bars[status] = merged(bars, r.gap)
			r.size += len(r.bars[status])
		}
		if r.size <= limit || r.gap > longestTimeline {
			return
		}
		r.gap = max(2*r.gap, time.Second)
	}
}

func (t *timeline) finish(quiet core.Hours) core.Timeline {
	if len(t.rows) == 0 {
		return core.Timeline{}
	}
	timeline := core.Timeline{Period: t.Period, Quiet: quiet, More: t.more}
	for _, row := range t.rows {
		row.join(maxBars / len(t.rows))
		finished := core.Row{Job: row.job, Waits: row.waits}
		for _, status := range slices.SortedFunc(maps.Keys(row.bars), func(x, y core.RunStatus) int {
			return cmp.Or(row.bars[x][0].From.Compare(row.bars[y][0].From), cmp.Compare(x, y))
		}) {
			for _, period := range row.bars[status] {
				finished.Bars = append(finished.Bars, core.Bar{Period: period, Status: status})
			}
		}
		timeline.Rows = append(timeline.Rows, finished)
	}
	return timeline
}

// merged joins the periods that overlap or are within gap of each other.
func merged(periods []core.Period, gap time.Duration) (joined []core.Period) {
	slices.SortFunc(periods, func(a, b core.Period) int { return a.From.Compare(b.From) })
	for _, period := range periods {
		last := len(joined) - 1
		switch {
		case last < 0 || period.From.Sub(joined[last].To) > gap:
			joined = append(joined, period)
		case period.To.After(joined[last].To):
			joined[last].To = period.To
		}
	}
	return joined
}
