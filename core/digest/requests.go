package digest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxDecisions bounds the tasks that Commit changes. A decision beyond it has no night counted, and so still
// gets its turn in a later report.
const maxDecisions = 100

type requestTallies struct {
	expired, judged tally[requestLine]
	// skipped counts the different actions that expired, but for those of a squad that is counted as a problem.
	skipped counter
}

// requestLine is a job's requests for the same action that ended in the same way.
type requestLine struct {
	job    string
	latest core.RequestID
	count  int
}

func (b *builder) countSettledRequest(id core.RequestID) {
	request, _ := b.tx.Requests().Get(id)
	if request.By.Via == core.ViaParent {
		b.countParentAnswer(request)
	}
	if request.Outcome != core.Expired {
		return
	}
	action := keyOf(request.Job, request.Action.Tool, request.Action.Text(), request.Action.Diff)
	if !b.problems.runs.has(request.Run) {
		b.requests.skipped.add(action)
	}
	if line := b.requests.expired.line(request.Job, action); line != nil {
		line.job, line.latest = request.Job, id
		line.count++
	}
}

// addOpenRequests lists them oldest first. It sorts them without their actions, which can be large.
func (b *builder) addOpenRequests() {
	type age struct {
		id     core.RequestID
		opened time.Time
		call   core.CallID
	}
	var open []age
	for request := range b.tx.Requests().In(core.OpenRequests) {
		open = append(open, age{request.ID, request.Opened, request.Call})
	}
	slices.SortFunc(open, func(x, y age) int { return cmp.Or(x.opened.Compare(y.opened), cmp.Compare(x.call, y.call)) })
	for _, one := range open {
		request, _ := b.tx.Requests().Get(one.id)
		fact := b.requestFact(request, core.WaitingSection)
		if !request.Deadline.IsZero() {
			fact.Remarks = append(fact.Remarks, core.Say("report.deadline").WithTime("When", request.Deadline))
		}
		b.add(fact)
	}
}

func (b *builder) requestFact(request core.Request, section core.Section) core.Fact {
	fact := b.factAboutRun(request.Run, request.Job, section)
	fact.Weight, fact.Request = core.Always, request.ID
	fact.Action, _ = actionLine(request.Action)
	tool := request.Action.Tool
	switch {
	case len(request.Action.Questions) > 0:
		fact.Statement = core.Say("report.question")
	case tool == core.ToolEdit || tool == core.ToolWrite:
		fact.Statement = core.Say("report.file_change")
	case request.Action.Connection != nil:
		fact.Statement = core.Say("network.report_connection")
	case tool != core.ToolBash:
		fact.Statement = core.Say("report.tool").With("Tool", literal.Excerpt(tool, nameLength))
	}
	if request.Serious {
		fact.Remarks = append(fact.Remarks, core.Say("report.serious"))
	}
	if request.Outside {
		fact.Remarks = append(fact.Remarks, core.Say("crossing.remark_outside"))
	}
	return fact
}

// actionLine gives an action literally, on one line, and says whether that is all of it.
func actionLine(action core.Action) (line string, whole bool) {
	const longest = 200
	text := action.RelativeText()
	start := literal.Head(text, longest)
	line = strings.ReplaceAll(literal.Visible(start), "\n", lineBreak)
	if start != text {
		return line + "…", false
	}
	return line, true
}

// addDecisions lists the open decisions that have nights left. A night is counted at most once a day, so that
// asking for more reports does not use them up.
func (b *builder) addDecisions(previous core.Report) {
	dayOf := func(at time.Time) core.Day { return core.DayOf(at.In(b.zone())) }
	var countedToday []core.TaskID
	if dayOf(previous.At) == dayOf(b.Now) {
		countedToday = previous.Decisions
	}
	more := 0
	for task := range b.tx.Tasks().In(core.OpenTasks) {
		counted := slices.Contains(countedToday, task.ID)
		if task.Kind != core.DecisionTask || !counted && task.Nights >= core.DecisionNights {
			continue
		}
		if !counted {
			task.Nights++
		}
		if more > 0 || len(b.report.Decisions) == maxDecisions || !b.addIfRoom(decisionFact(task)) {
			more++
			continue
		}
		b.report.Decisions = append(b.report.Decisions, task.ID)
		if !counted {
			b.uncounted = append(b.uncounted, task.ID)
		}
	}
	if more > 0 {
		statement := core.Say("report.more_decisions").Counting(more)
		b.addAlways(core.Fact{Section: core.WaitingSection, Weight: core.Always, Statement: statement})
		// That line has been counted as one.
		b.totals.Waiting += more - 1
	}
}

func decisionFact(task core.Task) core.Fact {
	night := core.Say("report.night")
	if task.Nights >= core.DecisionNights {
		night = core.Say("report.last_night")
	}
	return core.Fact{
		Section: core.WaitingSection, Weight: core.Always, Job: task.Job, Task: task.ID,
		Quote: plainText(task.Title), Links: linksIn(task.Title),
		Remarks: []core.Phrase{night.Counting(max(task.Nights, 1)).With("Of", strconv.Itoa(core.DecisionNights))},
	}
}

func (b *builder) addPause() {
	if b.tx.Pause().Get().All {
		b.addAlways(core.Fact{
			Section: core.WaitingSection, Weight: core.Always, Pause: true, Statement: core.Say("report.paused"),
		})
	}
}

func (b *builder) zone() *time.Location { return zoneOf(b.Preferences) }

func zoneOf(preferences core.Preferences) *time.Location {
	if preferences.Zone == nil {
		return time.Local
	}
	return preferences.Zone
}
