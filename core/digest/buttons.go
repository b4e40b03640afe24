package digest

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
)

// Every chat can show five rows of five buttons under a message, and some no more.
const (
	buttonRows   = 5
	buttonsInRow = 5
	maxButtons   = buttonRows * buttonsInRow
)

// updateLine gives a line the buttons that would still do something, or says how its matter was settled.
func (p page) updateLine(l *line) {
	switch {
	case l.Section == core.JudgedSection:
		p.updateJudged(l)
	case len(l.Together) > 0:
		p.updateTogether(l)
	case len(l.Covers) > 0:
		p.updateSuggestion(l)
	case l.Request != "":
		p.updateRequest(l)
	case l.Section == core.TicketsSection:
		p.updateTicket(l)
	case l.Task != 0:
		p.updateTask(l)
	case l.Change != nil:
		p.updateChange(l)
	case l.Run != 0:
		p.updateRun(l)
	case p.tx.Pause().Get().All:
		p.addButton(l, core.Say("button.resume"), core.Press{Verb: core.PressResume})
	default:
		l.since = core.Say("report.since_resumed")
	}
}

func (p page) addButton(l *line, label core.Phrase, press core.Press) {
	l.buttons = append(l.buttons, core.Button{Label: strconv.Itoa(l.number) + ". " + p.Say(label), Press: press})
}

func (p page) updateTask(l *line) {
	task, found := p.tx.Tasks().Get(l.Task)
	target := strconv.FormatUint(uint64(l.Task), 10)
	postponed := task.Choice == core.Later && !task.Chosen.Before(p.report.At)
	switch {
	case !found:
	case !task.IsOpen() && (task.Choice == core.Yes || task.Choice == core.No):
		l.since = core.Say("button.decide_" + string(task.Choice))
	case !task.IsOpen():
		l.since = core.Say("report.since_closed")
	case task.Kind != core.DecisionTask:
		if task.Body != "" || task.Comments > 0 {
			p.addButton(l, core.Say("ticket.show"), core.Press{Verb: core.PressShowTask, Target: target})
		}
		p.addButton(l, core.Say("button.close"), core.Press{Verb: core.PressCloseTask, Target: target})
	default:
		for _, choice := range []core.Choice{core.Yes, core.No, core.Later} {
			label := core.Say("button.decide_" + string(choice))
			if choice == core.Later && postponed {
				l.since = label
				continue
			}
			p.addButton(l, label, core.Press{Verb: core.PressDecide, Target: target, Detail: string(choice)})
		}
	}
}

func (p page) updateRun(l *line) {
	run, found := p.tx.Runs().Get(l.Run)
	press := func(verb core.Verb) core.Press { return core.Press{Verb: verb, Target: l.Run.String()} }
	switch {
	case !found:
		return
	case l.Section == core.ScheduledSection && run.Status == core.RunQueued:
		p.addButton(l, core.Say("report.cancel"), press(core.PressStop))
		return
	case l.Section == core.ScheduledSection:
		l.since = core.Say("status." + string(run.Status))
		return
	case run.ContinuedBy != 0:
		l.since = core.Say("report.since_continued")
	case run.CanContinue():
		p.addButton(l, core.Say("button.continue"), press(core.PressContinue))
	case run.Parent == 0 && !run.Attended:
		if later, retried := p.laterRun(run); !retried {
			p.addButton(l, core.Say("button.again"), press(core.PressRunAgain))
		} else if later.Created.After(p.report.At) {
			l.since = core.Say("report.since_run_again")
		}
	}
	if wasStarted(run) {
		p.addButton(l, core.Say("button.log"), press(core.PressLog))
	}
}

// laterRun finds the latest run of the same job, leaving out children, follow-ups and skipped runs. It reports
// whether that run is in a newer squad and has gone well or has not ended.
func (p page) laterRun(run core.Run) (core.Run, bool) {
	for later := range p.tx.Runs().NewestIn(core.RunsOfJob(run.Job)) {
		if later.Parent == 0 && !isFollowUp(later) && later.Status != core.RunSkipped {
			return later, later.Squad > run.Squad && (later.Status == core.RunDone || !later.Status.HasEnded())
		}
	}
	return core.Run{}, false
}

func (p page) detailsButton() core.Button {
	return core.Button{
		Label: p.Say(core.Say("button.details")),
		Press: core.Press{Verb: core.PressDetails, Target: strconv.FormatUint(uint64(p.report.ID), 10)},
	}
}

// limitButtons keeps the buttons of as many lines, from the first, as there is room for, and removes the rest.
// The optional ones go first, from the last line up.
func limitButtons(lines []line, room int) {
	excess := -room
	for _, l := range lines {
		excess += len(l.buttons)
	}
	for i := len(lines) - 1; i >= 0 && excess > 0; i-- {
		l := &lines[i]
		l.buttons, excess = l.buttons[:max(len(l.buttons)-l.optional, 0)], excess-min(l.optional, len(l.buttons))
	}
	for i := range lines {
		room -= len(lines[i].buttons)
		if room < 0 {
			lines[i].buttons = nil
		}
	}
}

// rowsOf lays out the lines' buttons and then the extra ones. Each line has a row to itself while
// there are rows enough; after that the rows are as narrow as they can be, so that labels show.
func rowsOf(lines []line, extra ...core.Button) [][]core.Button {
	var groups [][]core.Button
	for _, l := range append(slices.Clip(lines), line{buttons: extra}) {
		if len(l.buttons) > 0 {
			groups = append(groups, l.buttons)
		}
	}
	for width := range buttonsInRow + 1 {
		if rows := packed(groups, width); len(rows) <= buttonRows {
			return rows
		}
	}
	return slices.Collect(slices.Chunk(slices.Concat(groups...), buttonsInRow))
}

// packed joins neighbouring groups into rows of at most width buttons. It never splits a group.
func packed(groups [][]core.Button, width int) (rows [][]core.Button) {
	for _, group := range groups {
		if len(rows) == 0 || len(lastOf(rows))+len(group) > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(lastOf(rows), group...)
	}
	return rows
}
