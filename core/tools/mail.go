package tools

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/txn"
)

func sendMail(tx *txn.Tx, readers *mailbox.Readers, run core.Run, call core.MailCall) (string, error) {
	job, err := tx.Config.FindJob(run.Job)
	if err != nil {
		return "", err
	}
	to := mailbox.Spelling(tx.Config, call.To)
	if !slices.ContainsFunc(job.MailTo, func(listed string) bool { return core.SameName(listed, to) }) {
		allowed := "[" + strings.Join(job.MailTo, ", ") + "]"
		return "", core.Say("error.mail_to").With("Name", call.To).With("Allowed", allowed)
	}
	if to == core.OwnerMailbox {
		if err := countMessage(tx, run); err != nil {
			return "", err
		}
	}
	mail, err := mailbox.Send(tx, core.Mail{From: run.Job, To: to, Text: call.Text})
	tx.OnCommit(func() { readers.Announce(to) })
	return fmt.Sprintf("Sent as message %d.", mail.ID), err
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
	handed := slices.Concat(run.Params.Mail, mailbox.IDs(messages))
	run.Params.Mail = handed[max(0, len(handed)-mailbox.Batch):]
	tx.Runs().Put(run)
	var results []received
	for _, mail := range messages {
		results = append(results, received{mail.ID, mail.From, mail.Sent, mail.Text})
	}
	text := asData(results, "No new mail.")
	if queue, _ := tx.MailQueues().Get(run.Job); queue.Depth > len(messages) {
		text += "\nMore is waiting: call again."
	}
	return text, nil
}
