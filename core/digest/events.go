package digest

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// overdue is the age at which a waiting notice is a problem, and not just on its way.
const overdue = 5 * time.Minute

// countTrouble gives one line to the events that say the same, and to those of one condition with one cause.
func (b *builder) countTrouble(event core.Event) {
	b.problems.causes.add(causeOf(event.Text))
	alike := keyOf(event.Job, event.Text.Error())
	if condition := event.Detail; condition != "" {
		alike = keyOf(condition) ^ causeOf(event.Text)
	}
	b.events.troubles.line(event.Job, alike).add(event)
}

// addTroubles lists what is wrong with Veglia itself now, and then what else went wrong since the last report.
func (b *builder) addTroubles() {
	trouble := func(text core.Phrase) core.Fact {
		return core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: text, Foreign: true}
	}
	isCurrent := map[string]bool{}
	for _, same := range groupBy(b.Troubles, core.Phrase.Error) {
		isCurrent[same[0].Cause()] = true
		b.problems.causes.add(causeOf(same[0]))
		b.add(trouble(same[0]))
	}
	if b.Backlog.Waiting > 0 && b.Now.Sub(b.Backlog.Oldest) >= overdue {
		undelivered := core.Say("report.undelivered").Counting(b.Backlog.Waiting).WithTime("When", b.Backlog.Oldest)
		b.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: undelivered})
		// Whatever keeps notices back is usually a trouble of its own.
		if len(b.Troubles) == 0 {
			b.problems.causes.add(causeOf(undelivered))
		}
	}
	for _, group := range b.events.troubles.lines {
		event, _ := b.tx.Journal().Get(group.latest)
		if isCurrent[event.Text.Cause()] {
			continue
		}
		fact := trouble(event.Text)
		// A condition has an event for its start and one for its end, and that one says when it was.
		if event.Detail == "" {
			fact.Remarks = append(times(group.count), core.Say("report.at").WithTime("When", event.At))
		}
		b.add(fact)
	}
	b.omit(core.FailedSection, b.events.troubles.omitted)
}
