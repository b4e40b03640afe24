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
	if !slices.Contains(job.MailTo, call.To) {
		return "", core.Say("error.mail_to").With("Name", call.To).With("Allowed", "["+strings.Join(job.MailTo, ", ")+"]")
	}
	if call.To == core.OwnerMailbox {
		if err := countMessage(s, run); err != nil {
			return "", err
		}
	} else if mailbox.IsInRing(s, run.Job) {
		ring := core.Say("alert.mail_ring").With("From", run.Job).With("To", call.To).
			Counting(mailbox.MaxHops).WithDuration("Span", mailbox.RingSpan)
		if !run.Ringing {
			run.Ringing = true
			s.Runs().Put(run)
			s.Trouble(ring)
		}
		return "", ring
	}
	letter, err := mailbox.Send(s, core.Letter{From: run.Job, To: call.To, Text: call.Text})
	s.OnCommit(func() { readers.Announce(call.To) })
	return fmt.Sprintf("Sent as message %d.", letter.ID), err
}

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
	// The mail that woke a resident was in its prompt, so it has it.
	mailbox.Take(s, run.Job, run.Errand.Mail)
	letters := mailbox.Unread(s.Tx, run.Job)
	mailbox.Take(s, run.Job, mailbox.IDs(letters))
	var news []received
	for _, letter := range letters {
		news = append(news, received{letter.ID, letter.From, letter.Sent, letter.Text})
	}
	return asData(news, "No new mail."), nil
}
