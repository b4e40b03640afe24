package mailbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// givenTo lists the messages that the runs of a squad were given, oldest first. run need not be stored yet.
func givenTo(tx *txn.Tx, run core.Run) []core.MailID {
	ids := slices.Clone(run.Params.Mail)
	for member := range tx.Runs().In(core.RunsOfSquad(run.Squad)) {
		ids = append(ids, member.Params.Mail...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Question finds the mail on which the owner may expect an answer from a run's squad: the owner's newest message, or
// else the newest in a chain that the owner began by writing to the job.
func Question(tx *txn.Tx, run core.Run) (question core.Mail, found bool) {
	for _, id := range slices.Backward(givenTo(tx, run)) {
		switch mail, _ := tx.Mail().Get(id); {
		case mail.From == core.OwnerMailbox:
			return mail, true
		case !found && core.SameName(mail.Asked, run.Job):
			question, found = mail, true
		}
	}
	return question, found
}

// Recipients lists whom a run may write to: the names in its job's mail_to, and the owner when it has a Question.
func Recipients(tx *txn.Tx, job *core.Job, run core.Run) []string {
	isOwner := func(name string) bool { return core.SameName(name, core.OwnerMailbox) }
	if _, isAsked := Question(tx, run); isAsked && !slices.ContainsFunc(job.MailTo, isOwner) {
		return append(slices.Clip(job.MailTo), core.OwnerMailbox)
	}
	return job.MailTo
}

// NoteWriting records that a run has written to somebody, for OpenQuestion.
func NoteWriting(tx *txn.Tx, run core.Run, to string) {
	given := givenTo(tx, run)
	if len(given) == 0 {
		return
	}
	box, _ := stateOf(tx, run.Job)
	if to == core.OwnerMailbox {
		box.Answered = slices.Max(given)
	} else {
		box.PassedOn = slices.Max(given)
	}
	box.save(tx)
}

// NoteUnsentAnswer records that a run had more to tell the owner than it could send. Its Question is open again.
func NoteUnsentAnswer(tx *txn.Tx, run core.Run) {
	box, _ := stateOf(tx, run.Job)
	box.Answered = 0
	box.save(tx)
}

// OpenQuestion finds the Question of a squad that has ended, if that mail has left its queue and the squad did not
// answer it by mail. Another agent's message is not open once the squad has written on, since the exchange is then
// not over.
func OpenQuestion(tx *txn.Tx, last core.Run) (core.Mail, bool) {
	question, found := Question(tx, last)
	if !found || question.Taken.IsZero() {
		return question, false
	}
	box, _ := stateOf(tx, last.Job)
	return question, question.ID > box.Answered && (question.From == core.OwnerMailbox || question.ID > box.PassedOn)
}

// Answer sends the owner a job's answer to a question.
func Answer(tx *txn.Tx, job string, question core.Mail, text string) {
	answer := core.Mail{From: job, Job: job, To: core.OwnerMailbox, Text: tx.Config.Mask(text), Sent: tx.Now}
	answer.Origin = question.Origin
	postToOwner(tx, answer)
}

// postToOwner sends a message to the chats, and keeps it in the history. An answer to what the owner wrote in a chat
// goes to that chat, and quiet hours only take away its sound.
func postToOwner(tx *txn.Tx, mail core.Mail) core.Mail {
	notice := core.Notice{Kind: core.MessageNotice, From: mail.From, Markdown: mail.Text, To: mail.Origin}
	if !mail.Origin.IsZero() {
		notice.Urgency = core.Urgent
	}
	tx.Post(notice)
	mail.Taken = tx.Now
	return tx.AddMail(mail)
}
