package digest

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// overdue is the age at which a waiting notice is a problem, and not just on its way.
const overdue = 5 * time.Minute

// groupAlike groups the events that say the same about the same job.
func groupAlike(events []core.Event) [][]core.Event {
	return groupBy(events, func(event core.Event) [2]string { return [2]string{event.Job, event.Text.Error()} })
}

// addTroubles lists what is wrong with Veglia itself now, and then what else went wrong since the last report.
func (b *builder) addTroubles() {
	trouble := func(text core.Phrase) core.Fact {
		return core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: text, Foreign: true}
	}
	for _, same := range groupBy(b.Troubles, core.Phrase.Error) {
		b.add(trouble(same[0]))
	}
	if b.Backlog.Waiting > 0 && b.Now.Sub(b.Backlog.Oldest) >= overdue {
		undelivered := core.Say("report.undelivered").Counting(b.Backlog.Waiting).WithTime("When", b.Backlog.Oldest)
		b.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: undelivered})
	}
	for _, same := range groupAlike(slices.Concat(b.events[core.Trouble], b.events[core.NoticeSetAside])) {
		text := same[0].Text
		if slices.ContainsFunc(b.Troubles, func(current core.Phrase) bool { return current.Error() == text.Error() }) {
			continue
		}
		fact := trouble(text)
		fact.Remarks = append(times(len(same)), core.Say("report.at").WithTime("When", lastOf(same).At))
		b.add(fact)
	}
}

// addDenials lists the actions that rules forbade: the first for each job, and the rest behind Details.
func (b *builder) addDenials() {
	seen := map[string]bool{}
	for _, same := range groupAlike(b.events[core.ActionDenied]) {
		event := same[0]
		fact := b.factAboutRun(event.Run, event.Job, core.CheckSection)
		if fact.Job == "" {
			continue
		}
		fact.Statement, fact.Remarks = because(core.Say("report.denied"), event.Text), times(len(same))
		if seen[fact.Job] {
			fact.Weight = core.DetailOnly
		}
		seen[fact.Job] = true
		b.add(fact)
	}
}

// addHeldNotices lists the notices that quiet hours held. Those about a request or a run that has its own line
// are only counted.
func (b *builder) addHeldNotices() {
	held := b.events[core.NoticeHeld]
	hasLine := map[core.RequestID]bool{}
	for _, request := range b.settled {
		hasLine[request.ID] = request.Outcome == core.Expired
	}
	for _, fact := range b.report.Facts {
		hasLine[fact.Request] = fact.Request != ""
	}
	others := slices.DeleteFunc(slices.Clone(held), func(event core.Event) bool {
		_, runHasLine := b.runs[event.Run]
		return runHasLine || hasLine[event.Request]
	})
	for _, same := range groupAlike(others) {
		b.add(core.Fact{
			Section: core.HeldSection, Statement: same[0].Text, Foreign: true, Remarks: times(len(same)),
		})
	}
	if above := len(held) - len(others); above > 0 {
		b.add(core.Fact{Section: core.HeldSection, Statement: core.Say("report.held_above").Counting(above)})
	}
}
