package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// tellSquads describes the squads of more than one agent. A lone run's line has said it all.
func (n *night) tellSquads() {
	answers := map[core.RunID][]core.Request{}
	for _, request := range n.settled {
		if request.By.Via == core.ViaParent {
			squad := n.runs[request.Run].Squad
			answers[squad] = append(answers[squad], request)
		}
	}
	crowded := slices.DeleteFunc(slices.Clone(n.stories), func(told story) bool {
		return len(n.squads[told.last().Squad]) < 2 && told.last().Steps < 2
	})
	for _, members := range groupBy(crowded, func(told story) string { return told.last().Job }) {
		var answered []core.Request
		squads := groupBy(members, func(told story) core.RunID { return told.last().Squad })
		for _, squad := range squads {
			answered = append(answered, answers[squad[0].last().Squad]...)
		}
		fact := squadFact(lastOf(squads))
		if len(answered) > 0 {
			fact.Remarks = append(fact.Remarks, core.Say("report.parent_answers").Counting(len(answered)))
		}
		fact.Remarks = append(fact.Remarks, times(len(squads))...)
		n.add(fact)
		n.tellAnswers(answered)
	}
}

func squadFact(members []story) core.Fact {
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
		fact.Remarks = append(fact.Remarks, core.Say("report.steps_done").Counting(done).With("Of", strconv.Itoa(leader.Steps)))
	}
	if len(children) > 0 {
		fact.Remarks = append(fact.Remarks, named(core.Say("report.children").Counting(len(children)), someOf(children)))
	}
	return fact
}

func named(what core.Phrase, names string) core.Phrase {
	if names == "" {
		return what
	}
	return core.Say("report.named").WithPhrase("What", what).With("Names", names)
}

// tellAnswers lets the owner see what was decided without them.
func (n *night) tellAnswers(answered []core.Request) {
	for _, request := range answered {
		fact := n.requestFact(request, core.SquadsSection)
		fact.Weight, fact.Request = core.DetailOnly, ""
		verdict := core.Say("report.parent_denied")
		if request.Outcome.Permits() {
			verdict = core.Say("report.parent_allowed")
		}
		fact.Remarks = append(fact.Remarks, verdict)
		n.add(fact)
	}
}
