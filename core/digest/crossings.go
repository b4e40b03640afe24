package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const (
	// outsideAlwaysShown is how many of a job's commands with the owner's rights the main message has, however long.
	outsideAlwaysShown = 5
	// hostsPerLine is how many hosts one line names. A job with more has more lines.
	hostsPerLine = 10
)

// crossingTallies gather what left the runs' sandboxes. Each kind has its own room.
type crossingTallies struct{ outside, doors, hosts tally[eventGroup] }

func (t *crossingTallies) count(event core.Event) {
	crossing, lines := *event.Crossing, &t.doors
	switch crossing.Kind {
	case core.CrossedOutside:
		lines = &t.outside
	case core.CrossedToHost, core.CrossedToDownHost:
		lines = &t.hosts
	}
	lines.line(event.Job, keyOf(event.Job, outcomeOf(crossing), crossing.Text)).add(event)
}

func outcomeOf(crossing core.Crossing) string {
	return string(crossing.Kind) + strconv.FormatBool(crossing.Refused)
}

// addCrossings lists each command that left a sandbox, and then the hosts that each job reached or was refused.
func (b *builder) addCrossings() {
	shown := map[string]int{}
	crossings := &b.events.crossings
	for _, group := range slices.Concat(crossings.outside.lines, crossings.doors.lines) {
		event, _ := b.tx.Journal().Get(group.latest)
		fact := b.factAboutRun(event.Run, event.Job, core.OutsideSection)
		fact.Statement, fact.Remarks = event.Crossing.Label(), times(group.count)
		fact.Action, _ = actionLine(core.Action{Tool: core.ToolBash, Command: event.Crossing.Text})
		if event.Crossing.Kind == core.CrossedOutside && shown[event.Job] < outsideAlwaysShown {
			fact.Weight = core.Always
			shown[event.Job]++
		}
		b.add(fact)
	}
	b.addHosts()
	for _, omitted := range []counter{crossings.outside.omitted, crossings.doors.omitted, crossings.hosts.omitted} {
		b.omit(core.OutsideSection, omitted)
	}
}

func (b *builder) addHosts() {
	var events []core.Event
	for _, group := range b.events.crossings.hosts.lines {
		event, _ := b.tx.Journal().Get(group.latest)
		events = append(events, event)
	}
	lineOf := func(event core.Event) key { return keyOf(event.Job, outcomeOf(*event.Crossing)) }
	for _, alike := range groupBy(events, lineOf) {
		for some := range slices.Chunk(alike, hostsPerLine) {
			var hosts []string
			for _, event := range some {
				hosts = append(hosts, event.Crossing.Text)
			}
			b.add(core.Fact{
				Section: core.OutsideSection, Job: some[0].Job, Statement: some[0].Crossing.Label(),
				// As code, no chat makes a link of a host that a run chose.
				Action: strings.Join(hosts, ", "),
			})
		}
	}
}
