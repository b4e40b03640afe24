package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Seconds is a duration in a record.
type Seconds float64

// RunTime says where a run's time went. Queued and Limit add up to the time before its start, and the others to the
// time since. Each is as for the core.Phase of that name.
type RunTime struct {
	Queued   Seconds `json:"queued"`
	Limit    Seconds `json:"limit"`
	Setup    Seconds `json:"setup"`
	Work     Seconds `json:"work"`
	Answer   Seconds `json:"answer"`
	Children Seconds `json:"children"`
	Landing  Seconds `json:"landing"`
}

// TimeOf counts a run's time up to now. It gives nil for a run that has not started, one whose time was not counted,
// and one that ended in a crash, at an instant that nobody knows.
func TimeOf(run core.Run, now time.Time) *RunTime {
	if run.Started.IsZero() || run.EndUnknown || run.Time == (core.RunTime{}) {
		return nil
	}
	spent := run.TimeAt(now).Spent
	seconds := func(spent time.Duration) Seconds { return Seconds(spent.Seconds()) }
	return &RunTime{
		Queued: seconds(spent.Queued), Limit: seconds(spent.Limit), Setup: seconds(spent.Setup),
		Work: seconds(spent.Work), Answer: seconds(spent.Answer), Children: seconds(spent.Children),
		Landing: seconds(spent.Landing),
	}
}

// Text gives the parts in one line, without those too short to show. It is empty if all are.
func (t *RunTime) Text(printer locales.Printer) string {
	if t == nil {
		return ""
	}
	before := roundedParts(
		timePart{core.Say("refusals.time_queued"), t.Queued}, timePart{core.Say("refusals.time_limit"), t.Limit})
	since := roundedParts(
		timePart{core.Say("refusals.time_setup"), t.Setup}, timePart{core.Say("refusals.time_work"), t.Work},
		timePart{core.Say("refusals.time_answer"), t.Answer}, timePart{core.Say("refusals.time_children"), t.Children},
		timePart{core.Say("refusals.time_landing"), t.Landing})
	return strings.Join(recordsOf(append(before, since...), printer.Say), " · ")
}

type timePart struct {
	label core.Phrase
	spent Seconds
}

// roundedParts words the parts in the smallest unit that their total is shown in, so that they add up to that total
// exactly. What rounding down leaves over goes to the parts that lost most.
func roundedParts(parts ...timePart) (phrases []core.Phrase) {
	var total time.Duration
	exact := make([]time.Duration, len(parts))
	for i, part := range parts {
		exact[i] = time.Duration(float64(part.spent) * float64(time.Second))
		total += exact[i]
	}
	unit := locales.PrecisionOf(total)
	left := total.Round(time.Second).Truncate(unit)
	byLoss := make([]int, len(parts))
	for i := range parts {
		left, byLoss[i] = left-exact[i].Truncate(unit), i
	}
	slices.SortStableFunc(byLoss, func(a, b int) int { return cmp.Compare(exact[b]%unit, exact[a]%unit) })
	for _, i := range byLoss[:left/unit] {
		exact[i] += unit
	}
	for i, part := range parts {
		if shown := exact[i].Truncate(unit); shown > 0 {
			phrases = append(phrases, part.label.WithDuration("Time", shown))
		}
	}
	return phrases
}
