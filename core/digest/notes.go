package digest

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// addNotes gives a line to each fix and each thing to check in the agents' notes, and merges a job's repeats.
// The notes' Details never go into a report.
func (b *builder) addNotes() {
	var facts []core.Fact
	for _, chain := range b.chains {
		for _, fix := range chain.fixes() {
			facts = append(facts, b.fixFact(chain, fix))
		}
		for _, notes := range chain.finalNotes() {
			for _, item := range notes.ToCheck {
				fact := factAbout(chain.last(), core.CheckSection)
				fact.Quote, fact.Links = plainText(item), linksIn(item)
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
		b.add(fact)
	}
}

// addTickets shows the owner's new tickets once. After that they are in the list of tasks.
func (b *builder) addTickets() {
	for task := range b.tx.Tasks().After(b.report.LastTask) {
		b.report.LastTask = task.ID
		if task.Kind == core.TicketTask && task.For == "" && task.IsOpen() {
			b.add(core.Fact{
				Section: core.CheckSection, Job: task.Job, Task: task.ID,
				Statement: core.Say("report.ticket"), Quote: plainText(task.Title), Links: linksIn(task.Title),
			})
		}
	}
}
