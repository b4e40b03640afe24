package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// addSquads gives one line to each job whose squads had more than one agent. A squad of one run needs no more
// than that run's line.
func (b *builder) addSquads() {
	answers := map[core.RunID][]core.Request{}
	for _, request := range b.settled {
		if request.By.Via == core.ViaParent {
			squad := b.runs[request.Run].Squad
			answers[squad] = append(answers[squad], request)
		}
	}
	inSquads := slices.DeleteFunc(slices.Clone(b.chains), func(chain runChain) bool {
		return len(b.squads[chain.last().Squad]) < 2 && chain.last().Steps < 2
	})
	for _, members := range groupBy(inSquads, func(chain runChain) string { return chain.last().Job }) {
		var answered []core.Request
		squads := groupBy(members, func(chain runChain) core.RunID { return chain.last().Squad })
		for _, squad := range squads {
			answered = append(answered, answers[squad[0].last().Squad]...)
		}
		fact := squadFact(lastOf(squads))
		if len(answered) > 0 {
			fact.Remarks = append(fact.Remarks, core.Say("report.parent_answers").Counting(len(answered)))
		}
		fact.Remarks = append(fact.Remarks, times(len(squads))...)
		b.add(fact)
		b.addParentAnswers(answered)
	}
}

func squadFact(members []runChain) core.Fact {
	var steps, children []string
	var leader core.Run
	for _, member := range members {
		run := member.last()
		name := literal.Excerpt(run.Name, nameLength)
		if run.Parent != 0 {
			children = append(children, name)
			continue
		}
		leader = run
		if name != "" && run.Steps > 1 && !slices.Contains(steps, name) {
			steps = append(steps, name)
		}
	}
	fact := core.Fact{Section: core.SquadsSection, Job: members[0].last().Job}
	if len(steps) > 0 {
		fact.Statement = core.Say("report.team").With("Steps", strings.Join(steps, " → "))
	}
	if leader.Steps > 1 {
		done := leader.Step
		if leader.Status == core.RunDone {
			done++
		}
		remark := core.Say("report.steps_done").Counting(done).With("Of", strconv.Itoa(leader.Steps))
		fact.Remarks = append(fact.Remarks, remark)
	}
	if len(children) > 0 {
		count := core.Say("report.children").Counting(len(children))
		fact.Remarks = append(fact.Remarks, withNames(count, someOf(children)))
	}
	return fact
}

func withNames(what core.Phrase, names string) core.Phrase {
	if names == "" {
		return what
	}
	return core.Say("report.named").WithPhrase("What", what).With("Names", names)
}

// addParentAnswers lists, behind Details, the requests that a parent run answered in the owner's place.
func (b *builder) addParentAnswers(answered []core.Request) {
	for _, request := range answered {
		fact := b.requestFact(request, core.SquadsSection)
		fact.Weight, fact.Request = core.DetailOnly, ""
		verdict := core.Say("report.parent_denied")
		if request.Outcome.Permits() {
			verdict = core.Say("report.parent_allowed")
		}
		fact.Remarks = append(fact.Remarks, verdict)
		b.add(fact)
	}
}
