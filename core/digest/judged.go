package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// judgedAlwaysShown is how many of the actions that a job's judge allowed the main message has, however long it is.
const judgedAlwaysShown = 3

// countJudged gives one line to a job's requests for the same action that its judge dealt with in the same way.
func (b *builder) countJudged(id core.RequestID) {
	request, found := b.tx.Requests().Get(id)
	if !found || request.Judgement == nil {
		return
	}
	alike := keyOf(request.Job, request.Action.Tool, request.Action.Text(), request.Action.Diff,
		request.Judgement.Statement().Cause())
	if line := b.requests.judged.line(request.Job, alike); line != nil {
		line.latest = id
		line.count++
	}
}

// addJudged lists each decision of a judge's, with its reason.
func (b *builder) addJudged() {
	shown := map[string]int{}
	for _, line := range b.requests.judged.lines {
		request, _ := b.tx.Requests().Get(line.latest)
		fact := b.requestFact(request, core.JudgedSection)
		fact.Quote = request.Judgement.Reason
		fact.Remarks = slices.Concat(fact.Remarks, []core.Phrase{request.Judgement.Statement()}, times(line.count))
		if request.Judgement.Allows && shown[request.Job] < judgedAlwaysShown {
			shown[request.Job]++
		} else {
			fact.Weight = core.IfRoom
		}
		b.add(fact)
	}
	b.omit(core.JudgedSection, b.requests.judged.omitted)
}

// updateJudged offers Always only when the line shows all that it would allow.
func (p page) updateJudged(l *line) {
	request, found := p.tx.Requests().Get(l.Request)
	if !found || request.Grant == nil {
		return
	}
	press := func(verb core.Verb) core.Press { return core.Press{Verb: verb, Target: string(l.Request)} }
	grant, isGranted := p.tx.GrantFor(request.Job, *request.Grant)
	switch {
	case isGranted && grant.Forbids:
		l.since = core.Say("button.never")
	case isGranted:
		l.since = core.Say("button.keep")
	case showsGrant(request):
		p.addButton(l, core.Say("button.keep"), press(core.PressKeep))
		p.addButton(l, core.Say("button.never"), press(core.PressNever))
	default:
		p.addButton(l, core.Say("button.show"), press(core.PressShowRequest))
		p.addButton(l, core.Say("button.never"), press(core.PressNever))
	}
}
