package digest

import "github.com/veglia-bot/veglia/core"

// eventTallies gather the entries of the journal that are not about the end of a run.
type eventTallies struct {
	troubles, denials, held tally[eventGroup]
	// conditions has those that no longer hold. Each line counts the times that its condition ended.
	conditions tally[eventGroup]
	crossings  crossingTallies
	// heldAbove counts the held notices about a request or a run that has its own line.
	heldAbove int
}

// eventGroup is the events that say the same about the same job.
type eventGroup struct {
	latest core.EventID
	count  int
}

func (g *eventGroup) add(event core.Event) {
	if g != nil {
		g.latest = event.ID
		g.count++
	}
}

func (b *builder) countEvent(event core.Event) {
	alike := keyOf(event.Job, event.Text.Error())
	switch event.Kind {
	case core.RequestSettled:
		b.countSettledRequest(event.Request)
	case core.RequestJudged:
		b.countJudged(event.Request)
	case core.Trouble, core.TroubleEnded, core.NoticeSetAside:
		b.countTrouble(event)
	case core.ActionDenied:
		// The run that writes the prose has no job, and is denied every action.
		if event.Job != "" {
			b.events.denials.line(event.Job, alike).add(event)
		}
	case core.SandboxCrossed:
		b.events.crossings.count(event)
	case core.NoticeHeld:
		request, found := b.tx.Requests().Get(event.Request)
		if b.scope.runs.has(event.Run) || found && (request.IsOpen() || request.Outcome == core.Expired) {
			b.events.heldAbove++
		} else {
			b.events.held.line(event.Job, alike).add(event)
		}
	}
}

// addDenials lists the actions that rules forbade: the first for each job, and the rest behind Details.
func (b *builder) addDenials() {
	seen := map[string]bool{}
	var others []core.Fact
	for _, group := range b.events.denials.lines {
		event, _ := b.tx.Journal().Get(group.latest)
		fact := b.factAboutRun(event.Run, event.Job, core.CheckSection)
		fact.Statement, fact.Remarks = because(core.Say("report.denied"), event.Text), times(group.count)
		if seen[fact.Job] {
			fact.Weight = core.DetailOnly
			others = append(others, fact)
			continue
		}
		seen[fact.Job] = true
		b.add(fact)
	}
	for _, fact := range others {
		b.add(fact)
	}
	b.omit(core.CheckSection, b.events.denials.omitted)
}

// addHeldNotices lists the notices that quiet hours held.
func (b *builder) addHeldNotices() {
	for _, group := range b.events.held.lines {
		event, _ := b.tx.Journal().Get(group.latest)
		b.add(core.Fact{Section: core.HeldSection, Statement: event.Text, Foreign: true, Remarks: times(group.count)})
	}
	b.omit(core.HeldSection, b.events.held.omitted)
	if above := b.events.heldAbove; above > 0 {
		b.addAlways(core.Fact{Section: core.HeldSection, Statement: core.Say("report.held_above").Counting(above)})
	}
}
