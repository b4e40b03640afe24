package digest

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// overdue is the age at which a waiting notice is a problem, and not just on its way.
const overdue = 5 * time.Minute

// alike groups the events that say the same about the same job.
func alike(events []core.Event) [][]core.Event {
	return groupBy(events, func(event core.Event) [2]string { return [2]string{event.Job, event.Text.Error()} })
}

// tellTroubles says what is wrong with Veglia itself, and then what was during the night.
func (n *night) tellTroubles() {
	trouble := func(text core.Phrase) core.Fact {
		return core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: text, Foreign: true}
	}
	for _, same := range groupBy(n.Troubles, core.Phrase.Error) {
		n.add(trouble(same[0]))
	}
	if n.Backlog.Waiting > 0 && n.Now.Sub(n.Backlog.Oldest) >= overdue {
		undelivered := core.Say("report.undelivered").Counting(n.Backlog.Waiting).WithTime("When", n.Backlog.Oldest)
		n.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: undelivered})
	}
	for _, same := range alike(slices.Concat(n.events[core.Trouble], n.events[core.NoticeSetAside])) {
		text := same[0].Text
		if slices.ContainsFunc(n.Troubles, func(current core.Phrase) bool { return current.Error() == text.Error() }) {
			continue
		}
		fact := trouble(text)
		fact.Remarks = append(times(len(same)), core.Say("report.at").WithTime("When", lastOf(same).At))
		n.add(fact)
	}
}

// tellDenials shows what rules forbade: the first for each job, and the rest behind Details.
func (n *night) tellDenials() {
	told := map[string]bool{}
	for _, same := range alike(n.events[core.ActionDenied]) {
		event := same[0]
		fact := n.factAboutRun(event.Run, event.Job, core.CheckSection)
		if fact.Job == "" {
			continue
		}
		fact.Statement, fact.Remarks = because(core.Say("report.denied"), event.Text), times(len(same))
		if told[fact.Job] {
			fact.Weight = core.DetailOnly
		}
		told[fact.Job] = true
		n.add(fact)
	}
}

// tellHeld names the held notices, except those about a request or a run that has its own line.
func (n *night) tellHeld() {
	held := n.events[core.NoticeHeld]
	hasLine := map[core.RequestID]bool{}
	for _, request := range n.settled {
		hasLine[request.ID] = request.Outcome == core.Expired
	}
	for _, fact := range n.report.Facts {
		hasLine[fact.Request] = fact.Request != ""
	}
	others := slices.DeleteFunc(slices.Clone(held), func(event core.Event) bool {
		_, runHasLine := n.runs[event.Run]
		return runHasLine || hasLine[event.Request]
	})
	for _, same := range alike(others) {
		n.add(core.Fact{Section: core.HeldSection, Statement: same[0].Text, Foreign: true, Remarks: times(len(same))})
	}
	if told := len(held) - len(others); told > 0 {
		n.add(core.Fact{Section: core.HeldSection, Statement: core.Say("report.held_above").Counting(told)})
	}
}
