package tools

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/locales"
)

func sendMail(tx *txn.Tx, readers *mailbox.Readers, run core.Run, call core.MailCall) (string, error) {
	job, err := definition.InForce(tx, run)
	if err != nil {
		return "", err
	}
	mail := core.Mail{From: run.Job, Job: run.Job, To: mailbox.Spelling(tx.Config, call.To), Text: call.Text}
	if err := checkAllowed(mailbox.Recipients(tx, job, run), mail.To); err != nil {
		return "", err
	}
	if err := mailbox.Check(mail); err != nil {
		return "", err
	}
	if mail.To == core.OwnerMailbox {
		if err := countMessage(tx, run); err != nil {
			mailbox.NoteUnsentAnswer(tx, run)
			return "", err
		}
	}
	if question, isAsked := mailbox.Question(tx, run); isAsked {
		mail.Asked, mail.Origin = run.Job, question.Origin
	}
	mail, err = mailbox.Send(tx, mail)
	if mail.ID != 0 {
		mailbox.NoteWriting(tx, run, mail.To)
	}
	tx.OnCommit(func() { readers.Announce(mail.To) })
	result := fmt.Sprintf("Sent as message %d.", mail.ID)
	if mail.Near != "" {
		result += " " + locales.For(core.Preferences{}).Say(mailbox.NoReaderWarning(mail.To, mail.Near))
	}
	return result, err
}

func checkAllowed(allowed []string, to string) error {
	if slices.ContainsFunc(allowed, func(listed string) bool { return core.SameName(listed, to) }) {
		return nil
	}
	refusal := core.Say("error.mail_to").With("Name", to).With("Allowed", "["+strings.Join(allowed, ", ")+"]")
	return config.DidYouMean(refusal, config.Suggest(to, allowed))
}

// readMail leaves the messages in their queue until the run reads again or ends, so that a crash
// before the model has them loses none.
func readMail(tx *txn.Tx, readers *mailbox.Readers, run core.Run) (string, error) {
	if readers.IsHeld(run.Job) {
		return "", core.Say("error.mail_held").With("Name", run.Job)
	}
	type received struct {
		ID   core.MailID `json:"id"`
		From string      `json:"from"`
		Sent time.Time   `json:"sent"`
		Text string      `json:"text"`
	}
	mailbox.Take(tx, run.Job, run.Params.Mail)
	messages := mailbox.Unread(tx.Tx, run.Job)
	mailbox.NoteGiven(tx, messages)
	question, isAsked := mailbox.Question(tx, run)
	handed := slices.Concat(run.Params.Mail, mailbox.IDs(messages))
	kept := handed[max(0, len(handed)-mailbox.Batch):]
	if isAsked && slices.Contains(handed, question.ID) && !slices.Contains(kept, question.ID) {
		// The owner is owed an answer, however much other mail the run reads.
		kept = slices.Insert(kept, 0, question.ID)
	}
	run.Params.Mail = kept
	tx.Runs().Put(run)
	var results []received
	for _, mail := range messages {
		results = append(results, received{mail.ID, mail.From, mail.Sent, mail.Text})
	}
	text := asData(results, "No new mail.")
	if queue, _ := tx.MailQueues().Get(run.Job); queue.Readable() > len(messages) {
		text += "\nMore is waiting: call again."
	}
	return text, nil
}
