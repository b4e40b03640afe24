package digest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// ticketNoteLength bounds what a line quotes of an agent's comment.
	ticketNoteLength = 2 * briefLength
	// reminderPeriod is how often the report names a ticket on which nothing happens.
	reminderPeriod = 7 * 24 * time.Hour
)

func (b *builder) countBriefed(run core.Run) {
	if run.TakesTickets() && !run.RanCommands && wasStarted(run) && run.Status.HasEnded() && !run.HadNothingToDo() {
		job := core.FoldName(run.Job)
		b.briefed[job] = max(b.briefed[job], run.ID)
	}
}

// addTickets shows once each new ticket that an agent opened for the owner. It says what has become of the tickets
// that the owner follows, and of any other that cannot go on without them.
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
		if found && !isShownAsNew && (isFollowed(task) || waitsForOwner(task) || task.For == "" && task.IsOpen()) {
			b.addAnswer(task, answers[id])
		} else {
			delete(answers, id)
		}
	}
	for task := range b.tx.Tasks().In(core.OpenTasks) {
		if _, isAnswered := answers[task.ID]; !isAnswered && task.Kind == core.TicketTask && task.For != "" {
			b.addUnanswered(task, task.ID > known)
		}
	}
}

// waitsForOwner reports whether an agent has put a ticket on hold.
func waitsForOwner(task core.Task) bool { return task.Held && task.HeldBy == core.AgentAuthor }

// isFollowed reports whether the owner, or their assistant, has asked for anything in a ticket.
func isFollowed(task core.Task) bool { return task.Author != core.AgentAuthor || !task.Asked.IsZero() }

// agentsAnswers finds, for each ticket, the comment that says most of what agents have done to it since the last
// report: the last one, except that a plain comment does not hide a hold, nor a silent action the words before it. It
// leaves out a ticket whose state the owner has changed since, as the answer would no longer be true.
func (b *builder) agentsAnswers() map[core.TaskID]core.Comment {
	answers := map[core.TaskID]core.Comment{}
	for comment := range b.tx.Comments().After(b.report.LastComment) {
		b.report.LastComment = comment.ID
		earlier := answers[comment.Task]
		switch {
		case comment.Author == core.AgentAuthor:
			if comment.Action == core.TicketCommented && earlier.Action == core.TicketHeld {
				comment.Action = core.TicketHeld
			}
			if comment.Job == earlier.Job {
				comment.Text = cmp.Or(comment.Text, earlier.Text)
			}
			answers[comment.Task] = comment
		case comment.Action != core.TicketCommented:
			delete(answers, comment.Task)
		}
	}
	return answers
}

func (b *builder) addAnswer(task core.Task, answer core.Comment) {
	fact := ticketFact(task, core.Say("ticket.report_"+string(answer.Action)))
	fact.Job, fact.Quote = answer.Job, literal.Excerpt(plainText(answer.Text), ticketNoteLength)
	fact.Links = linksIn(answer.Text)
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

// addUnanswered is for an open ticket of a job, which no agent has touched since the last report.
func (b *builder) addUnanswered(task core.Task, isNew bool) {
	asked := cmp.Or(task.Asked, task.Opened)
	periodsAt := func(at time.Time) int { return int(max(at.Sub(asked), 0) / reminderPeriod) }
	isDue := periodsAt(b.report.At) > periodsAt(b.report.Since)
	var outcome core.Phrase
	switch {
	case waitsForOwner(task) && (isNew || isDue):
		outcome = core.Say("ticket.report_waits_for_you")
	case task.Held:
		return
	case (isFollowed(task) || isNew || isDue) && !b.TakesTickets(task.For):
		outcome = core.Say("ticket.report_stranded")
	case !isFollowed(task):
		return
	case b.wasPassedOver(task, asked):
		outcome = core.Say("ticket.report_untouched")
	case isDue:
		outcome = core.Say("ticket.report_still_waiting")
	case isNew:
		b.add(ticketFact(task, core.Say("ticket.report_waiting")))
		return
	default:
		return
	}
	b.totals.ToCheck++
	b.add(ticketFact(task, outcome))
}

// wasPassedOver reports whether the job's latest run in the report had a ticket and did not answer it. An earlier
// report may have had the answer, if it was written while that run was at work.
func (b *builder) wasPassedOver(task core.Task, asked time.Time) bool {
	run, hasRun := b.tx.Runs().Get(b.briefed[core.FoldName(task.For)])
	if !hasRun || run.Started.Before(asked) {
		return false
	}
	last, _ := core.First(b.tx.Comments().NewestIn(core.CommentsOn(task.ID)))
	return last.Run != run.ID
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
