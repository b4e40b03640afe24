package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// ticketNoteLength bounds what a line quotes of an agent's comment.
const ticketNoteLength = 2 * briefLength

func (b *builder) countBriefed(run core.Run) {
	if run.TakesTickets() && !run.RanCommands && wasStarted(run) && run.Status.HasEnded() && !run.HadNothingToDo() {
		job := core.FoldName(run.Job)
		b.briefed[job] = max(b.briefed[job], run.ID)
	}
}

// addTickets shows once each new ticket that an agent opened for the owner, and says what has become of the tickets
// that the owner follows.
func (b *builder) addTickets() {
	known := b.report.LastTask
	for task := range b.tx.Tasks().After(known) {
		b.report.LastTask = task.ID
		if task.Kind == core.TicketTask && task.For == "" && task.IsOpen() {
			b.add(core.Fact{
				Section: core.CheckSection, Job: task.Job, Task: task.ID,
				Statement: core.Say("report.ticket"), Quote: plainText(task.Title), Links: linksIn(task.Title),
			})
		}
	}

	answers := b.agentsAnswers()
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		task, found := b.tx.Tasks().Get(id)
		isShownAsNew := task.For == "" && id > known
		if found && !isShownAsNew && (isFollowed(task) || task.For == "" && task.IsOpen()) {
			b.addAnswer(task, answers[id])
		}
	}
	for task := range b.tx.Tasks().In(core.OpenTasks) {
		if _, isAnswered := answers[task.ID]; !isAnswered && isFollowed(task) && task.IsWorkFor(task.For) {
			b.addUnanswered(task, task.ID > known)
		}
	}
}

// isFollowed reports whether the owner, or their assistant, has asked for anything in a ticket.
func isFollowed(task core.Task) bool { return task.Author != core.AgentAuthor || !task.Asked.IsZero() }

// agentsAnswers finds, for each ticket, the comment that says most of what agents have done to it since the last
// report: the last one, except that a plain comment does not hide a hold.
func (b *builder) agentsAnswers() map[core.TaskID]core.Comment {
	answers := map[core.TaskID]core.Comment{}
	for comment := range b.tx.Comments().After(b.report.LastComment) {
		b.report.LastComment = comment.ID
		if comment.Author != core.AgentAuthor {
			continue
		}
		if comment.Action == core.TicketCommented && answers[comment.Task].Action == core.TicketHeld {
			comment.Action = core.TicketHeld
		}
		comment.Text = literal.Excerpt(plainText(comment.Text), ticketNoteLength)
		answers[comment.Task] = comment
	}
	return answers
}

func (b *builder) addAnswer(task core.Task, answer core.Comment) {
	fact := ticketFact(task, core.Say("ticket.report_"+string(answer.Action)))
	fact.Job, fact.Quote, fact.Links = answer.Job, answer.Text, linksIn(answer.Text)
	needsOwner := answer.Action == core.TicketDropped || answer.Action == core.TicketHeld && task.Held
	// The agent's word is all that closed the ticket, and its work may not have got through.
	run, _ := b.tx.Runs().Get(answer.Run)
	if answer.Action == core.TicketDone && run.Status.HasEnded() && run.Status != core.RunDone && run.ID != 0 {
		fact.Remarks, needsOwner = append(fact.Remarks, core.Say("ticket.report_run_unfinished")), true
	}
	if needsOwner {
		b.totals.ToCheck++
	}
	b.add(fact)
}

// addUnanswered is for a ticket that no agent has touched since the last report. One that no run has had yet is
// shown only while it is new.
func (b *builder) addUnanswered(task core.Task, isNew bool) {
	run, hasRun := b.tx.Runs().Get(b.briefed[core.FoldName(task.For)])
	switch {
	case hasRun && !run.Started.Before(cmp.Or(task.Asked, task.Opened)):
		b.totals.ToCheck++
		b.add(ticketFact(task, core.Say("ticket.report_untouched")))
	case isNew:
		b.add(ticketFact(task, core.Say("ticket.report_waiting")))
	}
}

func ticketFact(task core.Task, outcome core.Phrase) core.Fact {
	fact := core.Fact{
		Section: core.TicketsSection, Job: cmp.Or(task.For, task.Job), Task: task.ID,
		Statement: core.Say("ticket.report_line").With("ID", task.ID.String()).
			With("Title", literal.Excerpt(plainText(task.Title), subjectLength)).WithPhrase("Outcome", outcome),
	}
	if task.Author == core.AssistantAuthor {
		fact.Remarks = []core.Phrase{core.Say("ticket.from_assistant")}
	}
	return fact
}

// updateTicket leads to the ticket's card, which has all that can be done about it.
func (p page) updateTicket(l *line) {
	task, found := p.tx.Tasks().Get(l.Task)
	if !found {
		return
	}
	if task.Closed.After(p.report.At) {
		l.since = core.Say("report.since_closed")
	}
	p.addButton(l, core.Say("ticket.show"), core.Press{Verb: core.PressShowTask, Target: task.ID.String()})
}
