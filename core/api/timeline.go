package api

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

var (
	// GetTimeline gives the timeline of the runs that a report covers, by the report's number. No text means the
	// last 24 hours.
	GetTimeline = query("timeline", OwnerOnly, getTimeline)
	// OutlineReport gives the report that FindReport finds, in parts.
	OutlineReport = query("report.outline", OwnerOnly, outlineReport)

	timelineOps = []Operation{GetTimeline, OutlineReport}
)

const (
	// A timeline that has more than maxTimelineRuns runs, or maxTimelineEvents events, loses its beginning.
	maxTimelineRuns   = 600
	maxTimelineEvents = 3000
	maxTimelineBars   = 100
)

// Timeline is the runs of a stretch of time, by job. It has no rows if nothing ran.
type Timeline struct {
	core.Period
	// Quiet are the quiet hours in and around the period.
	Quiet []core.Period `json:"quiet"`
	Rows  []TimelineRow `json:"rows"`
	// More counts the jobs for which there was no room.
	More int `json:"more,omitempty"`
}

// TimelineRow is the runs of one job, and the times for which they waited for an answer.
type TimelineRow struct {
	Job   string        `json:"job"`
	Bars  []TimelineBar `json:"bars"`
	Waits []core.Period `json:"waits,omitempty"`
}

// TimelineBar is a run, or several with the same status that are close together. Run is then the first of Count.
type TimelineBar struct {
	core.Bar
	Run   core.RunID `json:"run,string"`
	Count int        `json:"count"`
}

// OutlineQuery chooses a report, and how much of it.
type OutlineQuery struct {
	ID string `json:"id"`
	// Whole asks for all its facts in full, and not only for those of its main message.
	Whole bool `json:"whole,omitempty"`
	// Limit bounds the lines. Zero is no limit.
	Limit int `json:"limit,omitempty"`
}

// ReportOutline is a report in parts.
type ReportOutline struct {
	ReportRef
	digest.Outline
}

func outlineReport(tx *opTx, asked OutlineQuery) (ReportOutline, error) {
	report, err := tx.findReport(asked.ID)
	if err != nil {
		return ReportOutline{}, err
	}
	limit := Listing{Limit: asked.Limit}.limit()
	return ReportOutline{refOf(report), digest.OutlineOf(tx.records(), report, tx.Preferences, asked.Whole, limit)}, nil
}

func getTimeline(tx *opTx, typed string) (Timeline, error) {
	if typed == "" {
		period := core.Period{From: tx.Now.Add(-24 * time.Hour), To: tx.Now}
		return tx.timelineOf(period, tx.Journal().Newest(), slices.Collect(tx.Runs().In(core.LiveRuns))), nil
	}
	report, err := tx.findReport(typed)
	if err != nil {
		return Timeline{}, err
	}
	period := core.Period{From: report.Since, To: report.At}
	return tx.timelineOf(period, tx.Journal().Before(report.LastEvent+1), nil), nil
}

// timelineOf adds to some runs those that began or ended in a period. The events go back in time from its end.
func (tx *opTx) timelineOf(period core.Period, events iter.Seq[core.Event], runs []core.Run) Timeline {
	seen, eventsRead := map[core.RunID]bool{}, 0
	for _, run := range runs {
		seen[run.ID] = true
	}
	for event := range events {
		eventsRead++
		if !event.At.After(period.From) || eventsRead > maxTimelineEvents || len(runs) >= maxTimelineRuns {
			break
		}
		if event.Kind != core.RunStarted && event.Kind != core.RunEnded || seen[event.Run] {
			continue
		}
		seen[event.Run] = true
		if run, found := tx.Runs().Get(event.Run); found {
			runs = append(runs, run)
		}
	}
	runs = slices.DeleteFunc(runs, func(run core.Run) bool { return run.Job == "" })
	slices.SortFunc(runs, func(a, b core.Run) int { return cmp.Compare(a.ID, b.ID) })

	var end time.Time
	for _, run := range runs {
		end = slices.MaxFunc([]time.Time{end, core.Earliest(run.Ended, period.To)}, time.Time.Compare)
	}
	timeline := digest.TimelineOf(runs, end, tx.Preferences.Quiet, maxTimelineBars)
	return Timeline{
		Period: timeline.Period, More: timeline.More, Quiet: quietWithin(timeline.Period, tx.Preferences),
		Rows: recordsOf(timeline.Rows, func(row core.Row) TimelineRow {
			withRuns := func(bar core.Bar) TimelineBar { return barWithRuns(bar, row.Job, runs) }
			return TimelineRow{Job: row.Job, Waits: row.Waits, Bars: recordsOf(row.Bars, withRuns)}
		}),
	}
}

// barWithRuns finds the runs that a bar stands for.
func barWithRuns(bar core.Bar, job string, runs []core.Run) TimelineBar {
	record := TimelineBar{Bar: bar}
	for i := range runs {
		if run := &runs[i]; run.Job == job && digest.IsInBar(*run, bar) {
			record.Run, record.Count = cmp.Or(record.Run, run.ID), record.Count+1
		}
	}
	return record
}

// quietWithin lists the quiet hours from a day before a period until after its end.
func quietWithin(period core.Period, preferences core.Preferences) []core.Period {
	quiet := []core.Period{}
	if period.From.IsZero() || preferences.Quiet.IsEmpty() {
		return quiet
	}
	const day = 24 * time.Hour
	for from := period.From.Add(-day).In(preferences.Zone); from.Before(period.To); {
		from = preferences.Quiet.From.Next(from)
		quiet = append(quiet, core.Period{From: from, To: preferences.Quiet.To.Next(from)})
	}
	return quiet
}
