package digest

import (
	"cmp"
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

// stint is a run as the picture needs it.
type stint struct {
	core.Bar
	id    core.RunID
	job   string
	waits []core.Period
}

// timeline has a row for each job, in the order in which they began. When there are too many, the
// jobs that went wrong stay.
func (n *night) timeline() core.Timeline {
	horizon := n.Now.Add(-longestNight)
	stints := n.stintsSince(horizon)
	if len(stints) == 0 {
		return core.Timeline{}
	}
	timeline := core.Timeline{Period: core.Period{From: stints[0].From, To: n.Now}, Quiet: n.Preferences.Quiet}
	if timeline.From.Before(horizon) {
		timeline.From = horizon
	}
	gap := timeline.To.Sub(timeline.From) / finest
	jobs := groupBy(stints, func(s stint) string { return s.job })
	timeline.More = max(len(jobs)-mostRows, 0)
	surplus := timeline.More
	for _, ofJob := range slices.Backward(jobs) {
		if surplus > 0 && !slices.ContainsFunc(ofJob, func(s stint) bool { return s.Status != core.RunDone }) {
			surplus--
			continue
		}
		timeline.Rows = append(timeline.Rows, rowOf(ofJob, gap))
	}
	slices.Reverse(timeline.Rows)
	timeline.Rows = timeline.Rows[:min(len(timeline.Rows), mostRows)]
	return timeline
}

func (n *night) stintsSince(horizon time.Time) (stints []stint) {
	for _, run := range n.runs {
		period := core.Period{From: run.Started, To: cmp.Or(run.Ended, n.Now)}
		if run.Started.IsZero() {
			period = core.Period{From: endOf(run), To: endOf(run)}
		}
		if run.Status != core.RunQueued && !period.To.Before(horizon) {
			stints = append(stints, stint{core.Bar{Period: period, Status: run.Status}, run.ID, run.Job, run.Waits})
		}
	}
	slices.SortFunc(stints, func(a, b stint) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.id, b.id)) })
	return stints
}

func rowOf(stints []stint, gap time.Duration) core.Row {
	row := core.Row{Job: stints[0].job}
	for _, same := range groupBy(stints, func(s stint) core.RunStatus { return s.Status }) {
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
		switch last := len(joined) - 1; {
		case last < 0 || period.From.Sub(joined[last].To) > gap:
			joined = append(joined, period)
		case period.To.After(joined[last].To):
			joined[last].To = period.To
		}
	}
	return joined
}
