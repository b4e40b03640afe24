package digest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// mostRows is what a phone can still show.
	mostRows = 40
	// longestNight bounds the picture after the daemon was away.
	longestNight = 36 * time.Hour
	// finest is the share of the picture's width below which a gap cannot be seen.
	finest = 500
)

// timeline has a row for each job, in the order in which they began. When there are too many, the
// jobs that went wrong stay.
func (n *night) timeline() core.Timeline {
	horizon := n.Now.Add(-longestNight)
	runs := slices.DeleteFunc(slices.Collect(maps.Values(n.runs)), func(run core.Run) bool {
		return run.Status == core.RunQueued || n.periodOf(run).To.Before(horizon)
	})
	if len(runs) == 0 {
		return core.Timeline{}
	}
	slices.SortFunc(runs, func(a, b core.Run) int {
		return cmp.Or(n.periodOf(a).From.Compare(n.periodOf(b).From), cmp.Compare(a.ID, b.ID))
	})
	timeline := core.Timeline{Period: core.Period{From: n.periodOf(runs[0]).From, To: n.Now}, Quiet: n.Preferences.Quiet}
	if timeline.From.Before(horizon) {
		timeline.From = horizon
	}
	gap := timeline.To.Sub(timeline.From) / finest
	jobs := groupBy(runs, func(run core.Run) string { return run.Job })
	timeline.More = max(len(jobs)-mostRows, 0)
	surplus := timeline.More
	for _, ofJob := range slices.Backward(jobs) {
		if surplus > 0 && !slices.ContainsFunc(ofJob, func(run core.Run) bool { return run.Status != core.RunDone }) {
			surplus--
			continue
		}
		timeline.Rows = append(timeline.Rows, n.rowOf(ofJob, gap))
	}
	slices.Reverse(timeline.Rows)
	timeline.Rows = timeline.Rows[:min(len(timeline.Rows), mostRows)]
	return timeline
}

func (n *night) periodOf(run core.Run) core.Period {
	if run.Started.IsZero() {
		return core.Period{From: endOf(run), To: endOf(run)}
	}
	return core.Period{From: run.Started, To: cmp.Or(run.Ended, n.Now)}
}

func (n *night) rowOf(runs []core.Run, gap time.Duration) core.Row {
	row := core.Row{Job: runs[0].Job}
	for _, same := range groupBy(runs, func(run core.Run) core.RunStatus { return run.Status }) {
		periods := make([]core.Period, len(same))
		for i, run := range same {
			periods[i] = n.periodOf(run)
			for _, wait := range run.Waits {
				row.Waits = append(row.Waits, core.Period{From: wait.From, To: cmp.Or(wait.To, periods[i].To)})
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
		switch last := len(joined) - 1; {
		case last < 0 || period.From.Sub(joined[last].To) > gap:
			joined = append(joined, period)
		case period.To.After(joined[last].To):
			joined[last].To = period.To
		}
	}
	return joined
}
