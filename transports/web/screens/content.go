package screens

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/login"
)

// Paging has the addresses of a list's other pages. Each is empty if there is no such page.
type Paging struct{ First, Previous, Next string }

// List is a page of a list, which may be of one Job.
type List[T any] struct {
	Items []T
	Job   string
	Paging
}

// Problem is the content of the page about an error.
type Problem struct {
	Text core.Phrase
	// Typed is what the owner wrote in the form that failed.
	Typed string
	Back  string
}

// Today is the content of the first screen. Its lists are the beginnings of longer ones, which Status counts.
type Today struct {
	Status   api.Status
	Requests []Request
	Changes  []Change
	Tasks    []Task
	Runs     []api.Run
	Due      []api.Slot
	Night    api.Timeline
	// Report is zero if the latest is over a day old.
	Report api.ReportOutline
}

// Waiting counts all that waits for the owner.
func (t Today) Waiting() int { return t.Status.Pending + t.Status.WaitingChanges + t.Status.OpenTasks }

// Unfinished counts the live and the queued runs.
func (t Today) Unfinished() int { return t.Status.Running + t.Status.Queued }

// Request is a request with its card.
type Request struct {
	api.Request
	Card core.Message
	// IsShortened says that it is too long to be answered where it is shown.
	IsShortened bool
}

// Title is the first line of the card.
func (r Request) Title() string { return withoutEmoji(r.Card.Blocks[0].Text()) }

// Body is the card without its Title.
func (r Request) Body() []core.Block { return r.Card.Blocks[1:] }

// Buttons are the card's, in one row.
func (r Request) Buttons() []core.Button { return slices.Concat(r.Card.Buttons...) }

// Question is the one that the card would take an answer to, or nil.
func (r Request) Question() *core.Question {
	if !r.TakesAnswer() {
		return nil
	}
	return &r.Questions[len(r.Choices)]
}

// AnswerPress answers the Question.
func (r Request) AnswerPress() core.Press {
	return core.Press{Verb: core.PressAnswer, Target: string(r.ID), Detail: strconv.Itoa(len(r.Choices))}
}

// Task is an item on the owner's list.
type Task struct {
	api.Task
	// IsShortened says that it is too long to be answered where it is shown.
	IsShortened bool
}

// Runs is a page of the runs, of one Day if that is set.
type Runs struct {
	List[api.Run]
	Day core.Day
}

// Run is a run with a page of its transcript.
type Run struct {
	api.Transcript
	// Facts say what it did in the owner's checkout.
	Facts    []core.Block
	Buttons  []core.Button
	Requests []Request
	// Tells are the messages that its agent has not heard.
	Tells []api.Told
	// IsAddition says that the entries go after those which the page already has.
	IsAddition bool
}

// Actions are the run's buttons, but for those whose work the page itself does.
func (r Run) Actions() []core.Button {
	return without(r.Buttons, core.PressLog, core.PressWatch, core.PressTell)
}

// CanHear reports whether an agent is at work that can be told something.
func (r Run) CanHear() bool { return has(r.Buttons, core.PressTell) }

// History is a month, of one Job if that is set. Paging turns the jobs.
type History struct {
	Job      string
	Calendar api.Calendar
	Costs    api.MonthCosts
	Reports  []api.DiaryLine
	Paging
}

// CalendarDay is a cell of the calendar. One outside the month is zero.
type CalendarDay struct {
	api.DayOutcomes
	Number int
}

// Weeks lays the month out from Monday to Sunday.
func (h History) Weeks() [][]CalendarDay {
	const week = 7
	first, _ := time.Parse(time.DateOnly, string(h.Calendar.Days[0].Day))
	days := make([]CalendarDay, (first.Weekday()+week-time.Monday)%week)
	for i, day := range h.Calendar.Days {
		days = append(days, CalendarDay{day, i + 1})
	}
	for len(days)%week != 0 {
		days = append(days, CalendarDay{})
	}
	return slices.Collect(slices.Chunk(days, week))
}

// DaysOf has every day of the month, with the outcomes of one job. With no job it has only the dates.
func (h History) DaysOf(job ...api.JobOutcomes) (days []CalendarDay) {
	for i, day := range h.Calendar.Days {
		cell := CalendarDay{api.DayOutcomes{Day: day.Day}, i + 1}
		for _, one := range job {
			if at := slices.IndexFunc(one.Days, func(ran api.DayOutcomes) bool { return ran.Day == day.Day }); at >= 0 {
				cell.DayOutcomes = one.Days[at]
			}
		}
		days = append(days, cell)
	}
	return days
}

// Legend lists the statuses that the calendar has.
func (h History) Legend() (statuses []core.RunStatus) {
	for _, day := range h.Calendar.Days {
		for _, count := range day.Statuses {
			statuses = append(statuses, count.Status)
		}
	}
	slices.Sort(statuses)
	return slices.Compact(statuses)
}

// CostBar is one day's cost, with its place in the chart in percent.
type CostBar struct {
	api.Spending
	X, Y, Width, Height string
}

// CostBars has a bar for every day of the month.
func (h History) CostBars() (bars []CostBar) {
	width, highest := 1/float64(len(h.Costs.Days)), h.CostliestDay().Cost
	for i, day := range h.Costs.Days {
		const least, gap = 0.015, 0.25
		height := max(fraction(day.Cost, highest), least)
		bars = append(bars, CostBar{
			day, percent((float64(i) + gap/2) * width), percent(1 - height), percent(width * (1 - gap)),
			percent(height),
		})
	}
	return bars
}

// JobsLeftOut counts the jobs that spent something, and are not among those of this page.
func (h History) JobsLeftOut() int { return h.Costs.JobCount - len(h.Costs.Jobs) }

// CostliestDay is the scale of CostBars.
func (h History) CostliestDay() api.Spending {
	return slices.MaxFunc(h.Costs.Days, func(a, b api.Spending) int { return cmp.Compare(a.Cost, b.Cost) })
}

// ShareOf is a job's part of the month's cost, in percent.
func (h History) ShareOf(job api.JobCosts) string {
	return percent(fraction(job.Cost, h.Costs.Total.Cost))
}

func fraction[N ~float64 | ~int64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func percent(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 2, 64) + "%" }

// Search is a page of what was found for a text.
type Search struct {
	Text string
	Hits []api.Hit
	Paging
}

// Report is a whole report, with its night and its neighbours.
type Report struct {
	api.ReportOutline
	Night          api.Timeline
	Earlier, Later api.ReportRef
}

// Jobs is a page of the jobs, with the latest edits of any.
type Jobs struct {
	List[api.Job]
	Edits []api.Edit
}

// Job is one job with a page of its grants.
type Job struct {
	api.JobDetails
	// IsPausedByName tells its own pause from that of all jobs.
	IsPausedByName bool
	// Keys lead to the forms of the keys that are most often changed.
	Keys      []core.Button
	GrantList List[api.Grant]
}

// Edit is a change to a job in the config file.
type Edit struct {
	api.Edit
	Buttons []core.Button
}

// Settings are the preferences, the logins and a page of all grants.
type Settings struct {
	api.Settings
	Logins    []api.Login
	ThisLogin login.ID
	Grants    List[api.Grant]
}
