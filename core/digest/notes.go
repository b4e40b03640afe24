package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// tellNotes gives a line to each fix and each thing to check. Details are never read.
func (n *night) tellNotes() {
	var facts []core.Fact
	for _, told := range n.stories {
		for _, fix := range told.fixes() {
			facts = append(facts, n.fixFact(told, fix))
		}
		for _, notes := range told.finalNotes() {
			for _, item := range notes.ToCheck {
				fact := factAbout(told.last(), core.CheckSection)
				fact.Quote, fact.Links = plainWords(item), linksIn(item)
				facts = append(facts, fact)
			}
		}
	}
	for _, same := range groupBy(facts, func(fact core.Fact) [3]string {
		return [3]string{string(fact.Section), fact.Job, fact.Quote}
	}) {
		fact := lastOf(same)
		for _, earlier := range same[:len(same)-1] {
			fact.Links = core.Unique(slices.Concat(fact.Links, earlier.Links))
			fact.Commits = core.Unique(slices.Concat(fact.Commits, earlier.Commits))
		}
		n.add(fact)
	}
}

// tellTickets shows the owner's new tickets once. After that they are in the list of tasks.
func (n *night) tellTickets() {
	for task := range n.tx.Tasks().After(n.report.LastTask) {
		n.report.LastTask = task.ID
		if task.Kind == core.TicketTask && task.For == "" && task.IsOpen() {
			n.add(core.Fact{
				Section: core.CheckSection, Job: task.Job, Task: task.ID,
				Statement: core.Say("report.ticket"), Quote: plainWords(task.Title), Links: linksIn(task.Title),
			})
		}
	}
}
