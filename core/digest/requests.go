package digest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// mostDecisions keeps the transaction small. Those beyond it keep their nights for a later report.
const mostDecisions = 100

func (n *night) tellOpenRequests() {
	for _, request := range n.tx.RequestsByAge(core.OpenRequests) {
		fact := n.requestFact(request, core.WaitingSection)
		if !request.Deadline.IsZero() {
			fact.Remarks = append(fact.Remarks, core.Say("report.deadline").WithTime("When", request.Deadline))
		}
		n.add(fact)
	}
}

func (n *night) tellExpiredRequests() {
	expired := slices.DeleteFunc(slices.Clone(n.settled), func(request core.Request) bool {
		return request.Outcome != core.Expired
	})
	for _, same := range groupBy(expired, func(request core.Request) [4]string {
		return [4]string{request.Job, request.Action.Tool, request.Action.Text(), request.Action.Diff}
	}) {
		request := lastOf(same)
		fact := n.requestFact(request, core.SkippedSection)
		seen := core.Say("report.shown")
		switch {
		case request.Deadline.Equal(request.Opened):
			seen = core.Say("report.never_asked")
		case request.Held:
			seen = core.Say("report.held_by_quiet")
		case request.Unseen:
			seen = core.Say("report.never_shown")
		}
		fact.Remarks = slices.Concat(fact.Remarks, times(len(same)), []core.Phrase{seen.WithTime("When", request.Opened)})
		n.add(fact)
	}
}

func (n *night) requestFact(request core.Request, section core.Section) core.Fact {
	fact := n.factAboutRun(request.Run, request.Job, section)
	fact.Weight, fact.Request = core.Always, request.ID
	fact.Action, _ = actionLine(request.Action)
	switch tool := request.Action.Tool; {
	case len(request.Action.Questions) > 0:
		fact.Statement = core.Say("report.question")
	case tool == core.ToolEdit || tool == core.ToolWrite:
		fact.Statement = core.Say("report.file_change")
	case tool != core.ToolBash:
		fact.Statement = core.Say("report.tool").With("Tool", literal.Excerpt(tool, nameLength))
	}
	if request.Serious {
		fact.Remarks = append(fact.Remarks, core.Say("report.serious"))
	}
	return fact
}

// actionLine gives an action literally, on one line, and says whether that is all of it.
func actionLine(action core.Action) (line string, whole bool) {
	const longest = 200
	text := action.Text()
	if inside := action.Dir + "/"; action.Dir != "" && len(action.Paths) == 1 && text == action.Paths[0] {
		text = strings.TrimPrefix(text, inside)
	}
	start := literal.Head(text, longest)
	line = strings.ReplaceAll(literal.Visible(start), "\n", lineBreak)
	if start != text {
		return line + "…", false
	}
	return line, true
}

// tellDecisions counts a night once a day, so that asking for a report does not use nights up.
func (n *night) tellDecisions(previous core.Report) {
	dayOf := func(at time.Time) core.Day { return core.DayOf(at.In(n.zone())) }
	var agedToday []core.TaskID
	if dayOf(previous.At) == dayOf(n.Now) {
		agedToday = previous.Decisions
	}
	more := 0
	for task := range n.tx.Tasks().In(core.OpenTasks) {
		aged := slices.Contains(agedToday, task.ID)
		switch {
		case task.Kind != core.DecisionTask || !aged && task.Nights >= core.DecisionNights:
			continue
		case len(n.report.Decisions) == mostDecisions:
			more++
			continue
		case !aged:
			task.Nights++
			n.uncounted = append(n.uncounted, task.ID)
		}
		n.report.Decisions = append(n.report.Decisions, task.ID)
		n.add(decisionFact(task))
	}
	if more > 0 {
		n.add(core.Fact{Section: core.WaitingSection, Weight: core.Always, Statement: core.Say("report.more_decisions").Counting(more)})
	}
}

func decisionFact(task core.Task) core.Fact {
	night := core.Say("report.night")
	if task.Nights >= core.DecisionNights {
		night = core.Say("report.last_night")
	}
	return core.Fact{
		Section: core.WaitingSection, Weight: core.Always, Job: task.Job, Task: task.ID,
		Quote: plainWords(task.Title), Links: linksIn(task.Title),
		Remarks: []core.Phrase{night.Counting(max(task.Nights, 1)).With("Of", strconv.Itoa(core.DecisionNights))},
	}
}

func (n *night) tellPause() {
	if pause := n.tx.Pause().Get(); pause.All {
		n.add(core.Fact{Section: core.WaitingSection, Weight: core.Always, Pause: true, Statement: core.Say("report.paused")})
	}
}

func (n *night) zone() *time.Location { return zoneOf(n.Preferences) }

func zoneOf(preferences core.Preferences) *time.Location {
	if preferences.Zone == nil {
		return time.Local
	}
	return preferences.Zone
}
