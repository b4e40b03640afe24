package screens

import (
	"net/url"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// timeline is a night with each time turned into a percentage of the width. SVG takes those as attributes, so it needs
// no inline style.
type timeline struct {
	Ticks  []tick
	Quiet  []stretch
	Rows   []timelineRow
	Legend []core.RunStatus
	// HasWaits says that some row has one.
	HasWaits bool
	More     int
}

type stretch struct{ X, Width, End string }

type tick struct{ X, Label string }

type timelineRow struct {
	Job   string
	Bars  []timelineBar
	Waits []stretch
}

type timelineBar struct {
	stretch
	Status      core.RunStatus
	Link, Label string
}

// scale places times between two round ones.
type scale struct {
	core.Period
	step time.Duration
}

// scaleOf has at most six steps, which a phone has room to label.
func scaleOf(period core.Period, zone *time.Location) scale {
	const mostSteps = 6
	_, seconds := period.From.In(zone).Zone()
	offset := time.Duration(seconds) * time.Second
	var s scale
	for _, minutes := range []time.Duration{1, 5, 15, 30, 60, 120, 180, 240, 360, 720} {
		s.step = minutes * time.Minute
		s.From = period.From.Add(offset).Truncate(s.step).Add(-offset)
		s.To = period.To.Add(offset).Truncate(s.step).Add(s.step - offset)
		if s.To.Sub(s.From) <= mostSteps*s.step {
			break
		}
	}
	return s
}

func (s scale) place(at time.Time) float64 {
	return min(max(fraction(at.Sub(s.From), s.To.Sub(s.From)), 0), 1)
}

func (s scale) stretch(period core.Period) stretch {
	from, to := s.place(period.From), s.place(period.To)
	return stretch{percent(from), percent(max(to-from, 0)), percent(to)}
}

func (r *Reader) timeline(night api.Timeline) timeline {
	s := scaleOf(night.Period, r.Preferences.Zone)
	drawn := timeline{More: night.More}
	for at := s.From; !at.After(s.To); at = at.Add(s.step) {
		drawn.Ticks = append(drawn.Ticks, tick{percent(s.place(at)), r.Clock(at)})
	}
	for _, quiet := range night.Quiet {
		if quiet.To.After(s.From) && quiet.From.Before(s.To) {
			drawn.Quiet = append(drawn.Quiet, s.stretch(quiet))
		}
	}
	for _, row := range night.Rows {
		placed := timelineRow{Job: row.Job}
		// Later bars lie on top, and what went wrong must not be hidden.
		for _, wentWell := range []bool{true, false} {
			for _, bar := range row.Bars {
				if wentWell == (bar.Status == core.RunDone) {
					placed.Bars = append(placed.Bars, r.timelineBar(s, row.Job, bar))
					drawn.Legend = append(drawn.Legend, bar.Status)
				}
			}
		}
		for _, wait := range row.Waits {
			placed.Waits, drawn.HasWaits = append(placed.Waits, s.stretch(wait)), true
		}
		drawn.Rows = append(drawn.Rows, placed)
	}
	slices.Sort(drawn.Legend)
	drawn.Legend = slices.Compact(drawn.Legend)
	return drawn
}

// timelineBar leads to its run or, if it stands for several, to the runs of its day.
func (r *Reader) timelineBar(s scale, job string, bar api.TimelineBar) timelineBar {
	link, several := "/runs/"+bar.Run.String(), ""
	if bar.Count != 1 {
		day := core.DayOf(bar.From.In(r.Preferences.Zone))
		link = "/runs?" + url.Values{"job": {job}, "day": {string(day)}}.Encode()
		several = r.Say(core.Say("chat.run_count").Counting(bar.Count))
	}
	label := cards.Dotted(r.line(job), several, r.Status(bar.Status), r.Clock(bar.From)+"–"+r.Clock(bar.To))
	return timelineBar{s.stretch(bar.Period), bar.Status, link, label}
}
