package chat

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func askTopic() topic {
	return topic{
		commands: []command{{"ask", (*turn).ask, jobText}},
		buttons:  map[core.Verb]handler{pressAsk: (*turn).askChosen, core.PressReply: (*turn).replyInForm},
	}
}

// ask starts an attended squad. When the first word is no job's name and there are several jobs,
// it asks which one is meant.
func (t *turn) ask() error {
	if strings.TrimSpace(t.Text) == "" && len(t.Files) == 0 {
		return core.Say("chat.ask_usage")
	}
	prompt, err := call(t, api.FindAgent, t.Text)
	if which, isAmbiguous := errors.AsType[api.WhichJobError](err); isAmbiguous {
		return t.write(func(s *cards.Sheet) { t.whichToAsk(s, which.Jobs) })
	}
	if err != nil {
		return err
	}
	return t.converse(api.Ask, prompt, t.Files)
}

// whichToAsk offers the first jobs. Each button names this input in the inbox, which keeps its text.
func (t *turn) whichToAsk(s *cards.Sheet, jobs []string) {
	const perRow = 3
	stored, _ := s.Tx.Inbox().Get(t.ID)
	s.Line(core.Say("chat.ask_whom"))
	var all []core.Button
	for _, job := range jobs[:min(len(jobs), cards.MaxRows*perRow)] {
		press := core.Press{Verb: pressAsk, Target: job, Detail: digits(stored.Order)}
		all = append(all, core.Button{Label: job, Press: press})
	}
	s.Rows(perRow, all)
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
	// The start is credited to the /ask, so that a second tap finds it executed.
	t.by.Input = asked.Input.ID
	prompt := api.Prompt{To: t.Press.Target, Text: asked.Input.Text}
	if err := t.converse(api.Ask, prompt, asked.Input.Files); err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) { s.Line(core.Say("chat.asked").With("Job", t.Press.Target)) })
}

func (t *turn) replyInForm() error {
	if !t.Form {
		return t.askFor(core.Say("form.reply_title"), core.Say("form.reply_label"))
	}
	return t.continueConversation(t.Press.Target)
}

func (t *turn) continueConversation(run string) error {
	return t.converse(api.Reply, api.Prompt{To: run, Text: t.Text}, t.Files)
}

// converse fetches the files that were sent along, and begins an attended squad. It needs no answer of
// its own, since the squad's live message is one.
func (t *turn) converse(op api.Op[api.Prompt, api.Started], prompt api.Prompt, files []core.Upload) error {
	if len(files) == 0 {
		if strings.TrimSpace(prompt.Text) == "" {
			return core.Say("chat.ask_usage")
		}
		_, err := call(t, op, prompt)
		return err
	}
	t.stepAside()
	paths, discard, err := t.download(files)
	if err == nil {
		prompt.Files = paths
		_, err = call(t, op, prompt)
	}
	if err != nil {
		discard()
	}
	return err
}
