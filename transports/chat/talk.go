package chat

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// text handles a message that is not a command. It means something only as a reply.
func (t *turn) text() error {
	switch notice := t.parent(); {
	case notice.Request != "":
		return t.replyToCard(notice.Request)
	case notice.Run != 0 && notice.Kind != core.AlertNotice:
		return t.continueConversation(notice.Run)
	case notice.Kind == core.MessageNotice:
		return t.sendMail(notice.From, t.Text)
	}
	return core.Say("chat.not_a_command")
}

// isForUs reports whether plain text is addressed to the bot. In a group, owners also talk to each other.
func (t *turn) isForUs() bool { return t.isPrivate() || t.parent().Kind != "" }

// findParent tells which notice the input replies to, if any. A service shows a message before the
// outbox has noted where it went, so while some are on their way it is worth looking again.
func (t *turn) findParent() (parent core.Notice) {
	const (
		glances = 40
		pause   = 25 * time.Millisecond
	)
	if t.About == nil || t.Press != nil {
		return parent
	}
	for range glances {
		inFlight, _ := core.Read(t.Store, func(tx *core.Tx) bool {
			parent, _ = t.Outbox.NoticeAt(tx, *t.About)
			return t.Outbox.Backlog(tx).Waiting > 0
		})
		if parent.Kind != "" || !inFlight {
			break
		}
		t.release()
		t.Clock.Sleep(t.ctx, t.Clock.Now().Add(pause), nil)
	}
	return parent
}

// ask starts an attended squad. When the first word is no job's name and there are several jobs,
// it asks which one is meant.
func (t *turn) ask() error {
	word, rest := firstWord(t.Text)
	if job, err := t.job(strings.TrimRight(word, ":,")); err == nil {
		return t.askJob(job, rest, t.Files)
	}
	jobs := t.agentJobs()
	switch {
	case word == "" && len(t.Files) == 0:
		return core.Say("chat.ask_usage")
	case len(jobs) <= 1:
		return t.askJob("", t.Text, t.Files)
	}
	return t.write(func(s *cards.Sheet) {
		stored, _ := s.Tx.Inbox().Get(t.ID)
		s.Line(core.Say("chat.ask_whom"))
		jobButtons(s, jobs, core.Press{Verb: pressAsk, Detail: digits(stored.Order)})
	})
}

// agentJobs names the jobs that have someone to talk to, rather than a list of commands.
func (t *turn) agentJobs() (names []string) {
	for _, job := range t.Live.Current().Jobs {
		if slices.ContainsFunc(job.Steps, func(step core.Step) bool { return len(step.Commands) == 0 }) {
			names = append(names, job.Name)
		}
	}
	return names
}

func (t *turn) askChosen() error {
	if _, taken := t.choosing.LoadOrStore(t.Press.Detail, struct{}{}); taken {
		return nil
	}
	defer t.choosing.Delete(t.Press.Detail)
	asked, err := core.Read(t.Store, func(tx *core.Tx) core.InboxEntry {
		for entry := range tx.Inbox().All() {
			if digits(entry.Order) == t.Press.Detail && entry.Input.Command == "ask" {
				return entry
			}
		}
		return core.InboxEntry{}
	})
	if err != nil {
		return err
	}
	if asked.Order == 0 || asked.Executed {
		return t.confirm(core.Say("chat.unknown_button"))
	}
	// The start is credited to the /ask, so that a second tap finds it obeyed.
	t.by.Input = asked.Input.ID
	if err := t.askJob(t.Press.Target, asked.Input.Text, asked.Input.Files); err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) { s.Line(core.Say("chat.asked").With("Job", t.Press.Target)) })
}

// askJob needs no reply of its own: the squad's live message is one.
func (t *turn) askJob(job, text string, files []core.Upload) error {
	return t.withFiles(text, files, func(text string, paths []string) error {
		_, err := t.Engine.Ask(t.by, job, text, paths)
		return err
	})
}

func (t *turn) replyInForm() error {
	if !t.Form {
		return t.askFor(core.Say("form.reply_title"), core.Say("form.reply_label"))
	}
	return t.continueConversation(numbered[core.RunID](t.Press.Target))
}

func (t *turn) continueConversation(run core.RunID) error {
	return t.withFiles(t.Text, t.Files, func(text string, paths []string) error {
		_, err := t.Engine.Reply(t.by, run, text, paths)
		return err
	})
}

// withFiles fetches what was sent along, and removes it again unless it is handed over.
func (t *turn) withFiles(text string, files []core.Upload, handOver func(text string, paths []string) error) error {
	if text = strings.TrimSpace(text); len(files) == 0 {
		if text == "" {
			return core.Say("chat.ask_usage")
		}
		return handOver(text, nil)
	}
	t.stepAside()
	paths, discard, err := t.download(files)
	if err == nil {
		err = handOver(text, paths)
	}
	if err != nil {
		discard()
	}
	return err
}

func (t *turn) mail() error {
	to, text := firstWord(t.Text)
	if job, err := t.job(to); err == nil {
		to = job
	}
	return t.sendMail(to, text)
}

func (t *turn) sendMail(to, text string) error {
	if strings.TrimSpace(text) == "" || len(t.Files) > 0 {
		return core.Say("chat.mail_usage")
	}
	if _, err := t.Engine.SendMail(t.by, core.Mail{From: core.OwnerMailbox, To: to, Text: text, Key: string(t.ID)}); err != nil {
		return err
	}
	return t.say(core.Say("chat.mail_sent").With("To", literal.Line(to, 60)))
}
