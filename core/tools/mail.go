package tools

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/scene"
)

func sendMail(s *scene.Scene, readers *mailbox.Readers, run core.Run, call core.MailCall) (string, error) {
	job, err := s.Config.FindJob(run.Job)
	if err != nil {
		return "", err
	}
	to := mailbox.Resolve(s.Config, call.To)
	if !slices.ContainsFunc(job.MailTo, func(listed string) bool { return mailbox.Resolve(s.Config, listed) == to }) {
		return "", core.Say("error.mail_to").With("Name", call.To).With("Allowed", "["+strings.Join(job.MailTo, ", ")+"]")
	}
	if to == core.OwnerMailbox {
		if err := countMessage(s, run); err != nil {
			return "", err
		}
	}
	letter, err := mailbox.Send(s, core.Letter{From: run.Job, To: to, Text: call.Text})
	s.OnCommit(func() { readers.Announce(to) })
	return fmt.Sprintf("Sent as message %d.", letter.ID), err
}

// readMail leaves the letters in their queue until the run reads again or ends, so that a crash
// before the model has them loses none.
func readMail(s *scene.Scene, readers *mailbox.Readers, run core.Run) (string, error) {
	if readers.IsHeld(run.Job) {
		return "", core.Say("error.mail_held").With("Name", run.Job)
	}
	type received struct {
		ID   core.LetterID `json:"id"`
		From string        `json:"from"`
		Sent time.Time     `json:"sent"`
		Text string        `json:"text"`
	}
	mailbox.Take(s, run.Job, run.Errand.Mail)
	letters := mailbox.Unread(s.Tx, run.Job)
	handed := slices.Concat(run.Errand.Mail, mailbox.IDs(letters))
	run.Errand.Mail = handed[max(0, len(handed)-mailbox.Batch):]
	s.Runs().Put(run)
	var news []received
	for _, letter := range letters {
		news = append(news, received{letter.ID, letter.From, letter.Sent, letter.Text})
	}
	text := asData(news, "No new mail.")
	if queue, _ := s.MailQueues().Get(run.Job); queue.Depth > len(letters) {
		text += "\nMore is waiting: call again."
	}
	return text, nil
}
