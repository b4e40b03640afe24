package runner

import (
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const briefTime = "2 Jan 15:04"

// addMemory tells a job where it left off: its last notes, the last commit that it saw, and its tasks.
func (b *briefText) addMemory(assignment core.Assignment, extras briefExtras) {
	brief := assignment.Brief
	if previous := brief.Previous; previous != nil {
		written := previous.At.In(brief.Now.Location()).Format(briefTime)
		b.addQuoted("This job's last notes, of "+written+":",
			notesWithoutDetails(previous.NoteParts)+"\n"+previous.Details)
	}
	switch {
	case !extras.inGit || brief.Child || brief.Attended || assignment.Session != "":
	case brief.LastCommit != "":
		b.add("The last commit that this job saw is " + brief.LastCommit + ". What came after it is new.")
	default:
		b.add("This job has no record of a last commit. If your task is about recent changes, " +
			"look two days back, and say that you did.")
	}
	for _, task := range brief.Tasks {
		switch {
		case task.Kind == core.FailureTask, isOwnersWork(assignment, task):
			continue
		case task.Kind == core.DecisionTask:
			b.addQuoted(decisionIntroduction(task), task.Title)
		default:
			b.addTicket(assignment, task, extras)
		}
		b.addQuoted("The reason given:", task.Note)
	}
}

// decisionIntroduction says what has become of a decision.
func decisionIntroduction(task core.Task) string {
	switch {
	case task.Choice == core.Yes:
		return "The owner answered YES to:"
	case task.Choice == core.No:
		return "The owner answered NO to:"
	case !task.IsOpen():
		return "The owner closed this without an answer. Do not act on it or raise it again:"
	case task.Choice == core.Later:
		return "The owner will decide this later. Do not act on it or raise it again:"
	}
	return "The owner has not decided this yet. Do not act on it or raise it again:"
}

// notesWithoutDetails gives notes as plain lines, and leaves their details out.
func notesWithoutDetails(notes core.NoteParts) string {
	lines := []string{notes.InBrief}
	for _, item := range notes.ToDecide {
		lines = append(lines, "To decide: "+item)
	}
	for _, item := range notes.ToCheck {
		lines = append(lines, "To check: "+item)
	}
	for _, fix := range notes.Fixed {
		lines = append(lines, strings.TrimSpace("Fixed: "+fix.Symptom+" "+fix.Commit))
	}
	return strings.Join(lines, "\n")
}

func (b *briefText) addSquad(brief core.Brief) {
	switch {
	case brief.Child:
		b.add("Another agent started you and set your task. " +
			"It reads your last message, so put your whole result there.")
	case brief.Step+1 < brief.Steps:
		b.addf("You are step %d of %d in a team. Your last message is the hand-off to the next step: "+
			"put in it all that the next agent needs.", brief.Step+1, brief.Steps)
	case brief.Steps > 1:
		b.addf("You are the last of %d steps in a team.", brief.Steps)
	}
	b.addQuoted("The hand-off from the step before:", brief.HandOff)
	for _, notes := range brief.After {
		introduction := fmt.Sprintf("The notes of the job %q, which you waited for:", notes.Job)
		b.addQuoted(introduction, notesWithoutDetails(notes.NoteParts))
	}
	if len(brief.Missing) > 0 {
		jobs := strings.Join(brief.Missing, ", ")
		b.add("You waited in vain for these jobs, so say that their work is missing: " + jobs + ".")
	}
}

func (b *briefText) addMail(messages []core.Mail) {
	for _, mail := range messages {
		b.addQuoted(fmt.Sprintf("Mail %d, from %q:", mail.ID, mail.From), mail.Text)
	}
	if len(messages) > 0 {
		b.add("Deal with this mail as far as your task and rules allow. " +
			"A sender sees only what you send with `send_mail`; " +
			"do not write merely to acknowledge. If the owner wrote and you send no answer, the owner gets your " +
			"last message. Then end your turn: new mail wakes you.")
	}
}

func (b *briefText) addHandover(handover *core.Handover) {
	if handover == nil {
		return
	}
	b.add(handoverCause(handover.Cause) + " Go on from where the work stands, and do not repeat what is done.")
	b.addQuoted("These actions were approved, but may or may not have taken effect. Check before you try one again:",
		bullets(handover.Unknown))
	b.addQuoted("These actions were already taken:", bullets(handover.Done))
	if handover.Notes != nil {
		b.addQuoted("The notes so far:", notesWithoutDetails(*handover.Notes)+"\n"+handover.Notes.Details)
	}
	b.addQuoted("The last message so far:", handover.Summary)
	for _, action := range handover.Allowed {
		b.addQuoted("The owner now wants this action done, which had gone unanswered. Try it again exactly as it was:",
			action)
	}
}

func (b *briefText) addAnswers(brief core.Brief) {
	for _, late := range brief.Answers {
		asked := late.Asked.In(brief.Now.Location()).Format(briefTime)
		b.addQuoted("On "+asked+" this job asked a question that had no answer in time:", late.Question)
		b.addQuoted("The owner has since answered it:", late.Answer)
	}
}

func handoverCause(cause core.Cause) string {
	switch cause {
	case core.ByRestart:
		return "Your work was cut short when Veglia stopped, and it has now restarted."
	case core.ByReset:
		return "Your work was halted by a usage limit, which has now been reset."
	case core.ByFallback:
		return "You are taking over from an agent that reached its usage limit."
	case core.ByRetry:
		return "An earlier try failed on the model provider's side."
	case core.ByFailure:
		return "An earlier try failed, and this job is set to try again."
	case core.ByRenewal:
		return "Your earlier conversation could not go on, so this is a new one."
	case core.ByShare:
		return "Your work was halted when it had spent its share of the day's budget, and it now has another."
	case core.ByVerify:
		return "Veglia has checked the squad's work, and it failed, as is said below. Mending that is now your task."
	case core.ByConflict:
		return "Veglia could not land the squad's work, as is said below. Resolving that is now your task."
	case core.ByRerun:
		return "An earlier try at this step failed, and the owner has asked for another. " +
			"The work of the earlier steps, and of that try, is still there."
	default:
		return "The owner has asked for this work to be continued."
	}
}
