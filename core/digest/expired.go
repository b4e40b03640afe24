package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/suggestion"
)

const (
	// maxSuggestions bounds the rules that one report suggests for one job.
	maxSuggestions = 3
	// coveredShown is how many of the actions that a rule covers its line has.
	coveredShown = 3
)

// addExpiredRequests lists them job by job, each job's followed by what would deal with several at once.
func (b *builder) addExpiredRequests() {
	b.totals.Skipped = b.requests.skipped.count
	b.omit(core.SkippedSection, b.requests.expired.omitted)
	for _, lines := range groupBy(b.requests.expired.lines, func(line *requestLine) string { return line.job }) {
		var listed []core.Request
		for _, line := range lines {
			request, _ := b.tx.Requests().Get(line.latest)
			if b.addIfRoom(b.expiredFact(request, line.count)) {
				listed = append(listed, request)
			} else {
				b.omitted++
			}
		}
		b.addTogether(listed)
		b.addSuggestions(listed)
	}
}

func (b *builder) expiredFact(request core.Request, count int) core.Fact {
	fact := b.requestFact(request, core.SkippedSection)
	seen := core.Say("report.shown")
	switch {
	case request.Deadline.Equal(request.Opened):
		seen = core.Say("report.never_asked")
	case request.Held:
		seen = core.Say("report.held_by_quiet")
	case request.Unseen:
		seen = core.Say("report.never_shown")
	}
	fact.Remarks = append(fact.Remarks, times(count)...)
	fact.Remarks = append(fact.Remarks, seen.WithTime("When", request.Opened))
	return fact
}

// addTogether adds a line for each run that has several requests which can be allowed from their lines alone.
func (b *builder) addTogether(listed []core.Request) {
	plain := slices.DeleteFunc(slices.Clone(listed), func(request core.Request) bool {
		return !request.CanContinue() || request.Serious || request.Action.Diff != "" || !showsGrant(request)
	})
	for _, ofRun := range groupBy(plain, func(request core.Request) core.RunID { return request.Run }) {
		if len(ofRun) < 2 {
			continue
		}
		fact := b.factAboutRun(ofRun[0].Run, ofRun[0].Job, core.SkippedSection)
		fact.Weight = core.Always
		for _, request := range ofRun[:min(len(ofRun), core.MaxAllowedLate)] {
			fact.Together = append(fact.Together, request.ID)
		}
		b.addIfRoom(fact)
	}
}

// addSuggestions adds a line for each rule that covers one of a job's requests, and some other of its refusals.
func (b *builder) addSuggestions(listed []core.Request) {
	var suggested []string
	for _, request := range listed {
		if len(suggested) == maxSuggestions {
			return
		}
		if slices.ContainsFunc(request.Rules, func(rule string) bool { return slices.Contains(suggested, rule) }) {
			continue
		}
		found, ok := suggestion.For(b.tx, request)
		if !ok {
			continue
		}
		suggested = append(suggested, found.Rule)
		b.addIfRoom(core.Fact{
			Section: core.SkippedSection, Weight: core.Always, Job: request.Job, Request: request.ID,
			Statement: core.Say("refusals.report_rule").Counting(found.Count), Action: found.Rule,
			Remarks: []core.Phrase{found.Meaning()}, Covers: found.Covers[:min(len(found.Covers), coveredShown)],
		})
	}
}

// showsGrant reports whether a request's line shows all that "always" would allow. A line has no folder, and no
// target of a link.
func showsGrant(request core.Request) bool {
	_, whole := actionLine(request.Action)
	return whole && (request.Direct || request.Action.Dir == "")
}

func (p page) updateRequest(l *line) {
	request, found := p.tx.Requests().Get(l.Request)
	show := core.Press{Verb: core.PressShowRequest, Target: string(l.Request)}
	p.numbers[l.Request] = l.number
	switch {
	case !found:
	case request.IsOpen():
		p.addButton(l, core.Say("button.show"), show)
	case request.Outcome != core.Expired:
		l.since = core.Say("report.since_" + string(request.Outcome))
	case !request.AnsweredLate.IsZero():
		l.since = core.Say("report.since_answered")
	default:
		p.updateExpired(l, request, show)
	}
}

// updateExpired offers to allow an action only when the line shows all of it.
func (p page) updateExpired(l *line, request core.Request, show core.Press) {
	grant, isDecided := p.tx.GrantCovering(request)
	switch {
	case grant.Forbids:
		// The run would only be refused again.
		l.since = core.Say("button.never")
		return
	case isDecided && request.ContinuedBy != 0:
		l.since = core.Say("refusals.since_both")
	case isDecided:
		l.since = core.Say("report.since_always")
	case request.ContinuedBy != 0:
		l.since = core.Say("report.since_continued")
	case l.Section == core.WaitingSection:
		l.since = core.Say("report.since_expired")
	}
	if request.CanAnswerLate() {
		p.addButton(l, core.Say("refusals.button_answer"), show)
		return
	}
	press := func(verb core.Verb) core.Press { return core.Press{Verb: verb, Target: show.Target} }
	isWhole, canGrant := showsGrant(request), request.CanGrantLate() && !isDecided
	if isWhole && request.CanContinue() {
		p.addButton(l, core.Say("button.late"), press(core.PressAllowContinue))
	}
	// The grant for a connection is a rule, which only the card shows.
	grantsHere := canGrant && isWhole && request.Grant.Rule == ""
	if request.CanContinue() && (!isWhole || request.Action.Diff != "") || canGrant && !grantsHere {
		p.addButton(l, core.Say("button.show"), show)
	}
	if grantsHere {
		p.addButton(l, core.Say("button.always"), press(core.PressKeep))
		l.optional = 1
	}
}

// updateTogether names the lines that its button allows.
func (p page) updateTogether(l *line) {
	var numbers []string
	for _, id := range l.Together {
		numbers = append(numbers, strconv.Itoa(p.numbers[id]))
	}
	l.Statement = core.Say("refusals.report_together").With("Lines", strings.Join(numbers, ", "))
	if len(stillExpired(p.tx, l.Together)) > 0 {
		p.addButton(l, core.Say("button.all"), core.Press{
			Verb: core.PressAllowAll, Target: strconv.FormatUint(uint64(p.report.ID), 10),
			Detail: strconv.Itoa(l.position),
		})
	} else if _, found := p.tx.Requests().Get(l.Together[0]); found {
		l.since = core.Say("report.since_continued")
	}
}

// AllowedTogether gives the requests that a PressAllowAll on a report allows, from its detail.
func AllowedTogether(tx *core.Tx, report core.Report, detail string) []core.RequestID {
	position, err := strconv.Atoi(detail)
	if err != nil || position < 0 || position >= len(report.Facts) {
		return nil
	}
	return stillExpired(tx, report.Facts[position].Together)
}

func stillExpired(tx *core.Tx, ids []core.RequestID) []core.RequestID {
	return slices.DeleteFunc(slices.Clone(ids), func(id core.RequestID) bool {
		request, _ := tx.Requests().Get(id)
		return !request.CanContinue()
	})
}

func (p page) updateSuggestion(l *line) {
	request, _ := p.tx.Requests().Get(l.Request)
	shown := suggestion.Suggestion{Number: slices.Index(request.Rules, l.Action) + 1}
	if grant, found := p.tx.GrantFor(l.Job, core.GrantScope{Rule: l.Action}); found && !grant.Forbids {
		l.since = core.Say("refusals.since_rule")
	} else if shown.Number > 0 && !suggestion.CoversDenial(p.tx, l.Job, l.Action) {
		p.addButton(l, core.Say("button.rule"), shown.Press(request.ID))
	}
}

// covered shows actions as code, so that no chat makes a link of one.
func (p page) covered(actions []string) (spans []core.Span) {
	gap := p.Say(core.Say("refusals.such_as")) + " "
	for _, action := range actions {
		spans, gap = append(spans, core.Plain(gap), core.Span{Text: action, Style: core.Code}), ", "
	}
	return spans
}
