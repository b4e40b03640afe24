package digest

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// overdue is the age at which a waiting notice is a problem, and not just on its way.
const overdue = 5 * time.Minute

// countTrouble gives one line to the events of one condition, and one to any others that say the same.
func (b *builder) countTrouble(event core.Event) {
	if event.Condition == "" {
		b.problems.causes.add(causeOf(event.Text))
		b.events.troubles.line(event.Job, keyOf(event.Job, event.Text.Error())).add(event)
		return
	}
	if slices.Contains(b.Conditions, event.Condition) {
		return
	}
	if line := b.events.conditions.essentialLine("", keyOf(event.Condition)); line != nil {
		line.latest = event.ID
		if event.Kind == core.TroubleEnded {
			line.count++
		}
	}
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
		fact.Remarks = append(times(group.count), core.Say("report.at").WithTime("When", event.At))
		b.add(fact)
	}
	b.omit(core.FailedSection, b.events.troubles.omitted)
	b.addPastConditions(isCurrent)
}

// addPastConditions lists the conditions that no longer hold. Nothing is broken, but the owner should know that
// something was, so they are things to check.
func (b *builder) addPastConditions(isCurrent map[string]bool) {
	for _, group := range b.events.conditions.lines {
		event, _ := b.tx.Journal().Get(group.latest)
		if isCurrent[event.Text.Cause()] {
			continue
		}
		fact := core.Fact{
			Section: core.CheckSection, Weight: core.Always, Statement: event.Text, Foreign: true,
			Remarks: times(group.count),
		}
		// The journal has no end for a condition that held when the daemon stopped.
		if event.Kind != core.TroubleEnded {
			fact.Remarks = []core.Phrase{core.Say("report.not_now").WithTime("When", event.At)}
		}
		b.add(fact)
	}
	b.omit(core.CheckSection, b.events.conditions.omitted)
}
