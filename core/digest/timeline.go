package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// maxRows is as many rows as are still readable on a phone.
	maxRows = 40
	// longestTimeline bounds the time that the picture covers, as after the daemon was away for days.
	longestTimeline = 36 * time.Hour
	// A gap between two bars cannot be seen if it is less than 1/resolution of the picture's width.
	resolution = 500
)

// runBar is a run as the picture needs it.
type runBar struct {
	core.Bar
	id    core.RunID
	job   string
	waits []core.Period
}

// timeline has a row for each job, in the order in which they began. When there are too many, the
// jobs that went wrong stay.
func (b *builder) timeline() core.Timeline {
	earliest := b.Now.Add(-longestTimeline)
	bars := b.barsSince(earliest)
	if len(bars) == 0 {
		return core.Timeline{}
	}
	timeline := core.Timeline{Period: core.Period{From: bars[0].From, To: b.Now}, Quiet: b.Preferences.Quiet}
	if timeline.From.Before(earliest) {
		timeline.From = earliest
	}
	gap := timeline.To.Sub(timeline.From) / resolution
	jobs := groupBy(bars, func(s runBar) string { return s.job })
	timeline.More = max(len(jobs)-maxRows, 0)
	surplus := timeline.More
	for _, ofJob := range slices.Backward(jobs) {
		if surplus > 0 && !slices.ContainsFunc(ofJob, func(s runBar) bool { return s.Status != core.RunDone }) {
			surplus--
			continue
		}
		timeline.Rows = append(timeline.Rows, rowOf(ofJob, gap))
	}
	slices.Reverse(timeline.Rows)
	timeline.Rows = timeline.Rows[:min(len(timeline.Rows), maxRows)]
	return timeline
}

func (b *builder) barsSince(earliest time.Time) (bars []runBar) {
	for _, run := range b.runs {
		period := core.Period{From: run.Started, To: cmp.Or(run.Ended, b.Now)}
		if run.Started.IsZero() {
			period = core.Period{From: endOf(run), To: endOf(run)}
		}
		if run.Status != core.RunQueued && !period.To.Before(earliest) {
			bars = append(bars, runBar{core.Bar{Period: period, Status: run.Status}, run.ID, run.Job, run.Waits})
		}
	}
	slices.SortFunc(bars, func(x, y runBar) int { return cmp.Or(x.From.Compare(y.From), cmp.Compare(x.id, y.id)) })
	return bars
}

func rowOf(bars []runBar, gap time.Duration) core.Row {
	row := core.Row{Job: bars[0].job}
	for _, same := range groupBy(bars, func(s runBar) core.RunStatus { return s.Status }) {
		periods := make([]core.Period, len(same))
		for i, s := range same {
			periods[i] = s.Period
			for _, wait := range s.waits {
				row.Waits = append(row.Waits, core.Period{From: wait.From, To: cmp.Or(wait.To, s.To)})
			}
		}
		for _, period := range merged(periods, gap) {
			row.Bars = append(row.Bars, core.Bar{Period: period, Status: same[0].Status})
		}
	}
	row.Waits = merged(row.Waits, gap)
	return row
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
