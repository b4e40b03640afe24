package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// isOwnersWork reports whether a task is the owner's own ticket, and part of what a run is to do.
func isOwnersWork(assignment core.Assignment, task core.Task) bool {
	return assignment.Brief.TakesTickets && task.Author == core.OwnerAuthor && task.IsWorkFor(assignment.Job)
}

// addOwnersTickets ends the message with the work that the owner has given the job. Only the owner's words are left
// unquoted, so no other text can pass for them.
func (b *briefText) addOwnersTickets(assignment core.Assignment, extras briefExtras) {
	brief := assignment.Brief
	var tickets briefText
	for _, task := range brief.Tasks {
		if isOwnersWork(assignment, task) {
			tickets.addf("## Ticket %d: %s", task.ID, literal.Prose(strings.TrimSpace(textOf(task))))
			tickets.addFilesAndComments(brief, task, extras)
		}
	}
	if len(tickets.paragraphs) == 0 {
		return
	}
	introduction := "These are part of your task, under the same rules, and come before work that you would choose " +
		"yourself."
	if brief.Steps > 1 {
		introduction += " Do your step's part of each, and leave a ticket open if a later step has work on it."
	}
	if extras.hasTools {
		introduction += " Answer each with the `ticket` tool, which the owner's report follows: close it when it is " +
			"done, close it as dropped if it should not be done, put it on hold with a comment if you need the " +
			"owner, or comment on how far you got."
	} else {
		introduction += " Say in your last message what became of each."
	}
	if len(brief.Comments) > 0 {
		introduction += " " + aboutQuotes
	}
	b.add("# Tickets from the owner\n\n" + introduction)
	b.paragraphs = append(b.paragraphs, tickets.paragraphs...)
}

// addTicket quotes a ticket that is not isOwnersWork.
func (b *briefText) addTicket(assignment core.Assignment, task core.Task, extras briefExtras) {
	b.addQuoted(ticketIntroduction(assignment, task), textOf(task))
	if task.IsWorkFor(assignment.Job) {
		b.addFilesAndComments(assignment.Brief, task, extras)
	}
}

func ticketIntroduction(assignment core.Assignment, task core.Task) string {
	from := task.Author.InEnglish(task.Job)
	switch {
	case !task.IsOpen():
		return fmt.Sprintf("Ticket %d has been closed:", task.ID)
	case task.Held:
		return fmt.Sprintf("Ticket %d is on hold. Do not work on it or open it again:", task.ID)
	case task.IsWorkFor(assignment.Job) && task.Author != core.AgentAuthor && !assignment.Brief.TakesTickets:
		return fmt.Sprintf("Ticket %d, from %s, waits for the job's next run. Leave it unless your task is about it:",
			task.ID, from)
	case task.IsWorkFor(assignment.Job):
		return fmt.Sprintf("Ticket %d, from %s, is open for you. Close it with `ticket` once it is done:",
			task.ID, from)
	case task.For == "":
		return fmt.Sprintf("Your ticket %d for the owner is still open:", task.ID)
	}
	return fmt.Sprintf("Your ticket %d for the job %q is still open:", task.ID, task.For)
}

// textOf gives a ticket's title, labels and body.
func textOf(task core.Task) string {
	text := task.Title
	if len(task.Labels) > 0 {
		text += "\nLabels: " + strings.Join(task.Labels, ", ")
	}
	return text + "\n\n" + task.Body
}

func (b *briefText) addFilesAndComments(brief core.Brief, task core.Task, extras briefExtras) {
	if brief.TakesTickets && len(task.Files) > 0 {
		var files []string
		for _, file := range task.Files {
			lost := file.Name + " has been lost. Say so if you need it."
			files = append(files, cmp.Or(pathOf(file, extras.files), lost))
		}
		b.add("The owner sent these files with it, which last until this run ends:\n" + bullets(files))
	}
	shown := 0
	for _, comment := range brief.Comments {
		if comment.Task == task.ID {
			b.addComment(comment, brief.Now.Location())
			shown++
		}
	}
	if shown < task.Comments || slices.Contains(brief.Abridged, task.ID) {
		b.addf("Ticket %d has more than is shown here. Read it with `tickets` before you work on it.", task.ID)
	}
}

func (b *briefText) addComment(comment core.Comment, zone *time.Location) {
	did := map[core.TicketAction]string{
		core.TicketCommented: "commented on it", core.TicketHeld: "put it on hold",
		core.TicketReleased: "took it off hold", core.TicketDone: "closed it as done",
		core.TicketDropped: "closed it as dropped", core.TicketClosed: "closed it", core.TicketReopened: "reopened it",
	}[comment.Action]
	event := fmt.Sprintf("On %s, %s %s",
		comment.At.In(zone).Format(briefTime), comment.Author.InEnglish(comment.Job), did)
	switch {
	case comment.Text == "":
		b.add(event + ".")
	case comment.Author == core.OwnerAuthor:
		b.add(event + ":\n" + literal.Prose(comment.Text))
	default:
		b.addQuoted(event+":", comment.Text)
	}
}
