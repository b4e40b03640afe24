package digest

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Outline is a report in parts, for a front end that lays it out by itself and puts each button beside its line.
type Outline struct {
	// Headline begins with a red, yellow or green disc.
	Headline string           `json:"headline"`
	Prose    string           `json:"prose,omitempty"`
	Sections []OutlineSection `json:"sections"`
	// LeftOut counts the lines that there was no room for.
	LeftOut int `json:"left_out,omitempty"`
}

// OutlineSection is the lines under one title.
type OutlineSection struct {
	Section core.Section  `json:"section"`
	Title   string        `json:"title"`
	Lines   []OutlineLine `json:"lines"`
}

// OutlineLine is one fact, with what it is about and the buttons that still apply to that.
type OutlineLine struct {
	Spans   []core.Span    `json:"spans"`
	Buttons []core.Button  `json:"buttons,omitempty"`
	Request core.RequestID `json:"request,omitempty"`
	Task    core.TaskID    `json:"task,string,omitempty"`
	Change  core.ChangeID  `json:"change,string,omitempty"`
}

// OutlineOf gives at most limit lines of a report. With whole they are all its facts, in full. Without, they are those
// of its main message.
func OutlineOf(tx *core.Tx, report core.Report, preferences core.Preferences, whole bool, limit int) Outline {
	p := newPage(tx, report, preferences)
	outline := Outline{Headline: p.headline(), Prose: plainText(report.Prose), Sections: []OutlineSection{}}
	lines, length := p.lines(), full
	if !whole {
		lines, length = slices.DeleteFunc(lines, func(l line) bool { return l.hidden }), brief
	}
	lines = lines[:min(len(lines), limit)]
	outline.LeftOut = len(report.Facts) - len(lines)
	for _, group := range groupBy(lines, func(l line) core.Section { return l.Section }) {
		section := OutlineSection{Section: group[0].Section, Title: p.title(group[0].Section)}
		for _, l := range group {
			section.Lines = append(section.Lines, p.outlineLine(l, length))
		}
		outline.Sections = append(outline.Sections, section)
	}
	return outline
}

// outlineLine leaves out the number that ties a line to its buttons in a chat. An expired request keeps it, since
// another line may name it by that.
func (p page) outlineLine(l line, length limits) OutlineLine {
	outlined := OutlineLine{Spans: p.block(l, length).Spans, Request: l.Request, Task: l.Task}
	if l.Section != core.SkippedSection {
		outlined.Spans = outlined.Spans[1:]
	}
	if l.Change != nil {
		outlined.Change = l.Change.ID
	}
	for _, button := range l.buttons {
		_, button.Label, _ = strings.Cut(button.Label, " ")
		outlined.Buttons = append(outlined.Buttons, button)
	}
	return outlined
}

// TimelineOf is the timeline of some runs up to an instant, with about limit bars and waits at most.
func TimelineOf(runs []core.Run, until time.Time, quiet core.Hours, limit int) core.Timeline {
	t := newTimeline(until)
	for _, run := range runs {
		t.survey(run)
	}
	t.chooseRows()
	for _, run := range runs {
		t.add(run)
	}
	for _, row := range t.rows {
		row.join(limit / len(t.rows))
	}
	return t.finish(quiet)
}
