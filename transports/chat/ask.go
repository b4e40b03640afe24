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
		commands: []command{{"ask", (*interaction).ask, jobText}, {"reset", (*interaction).reset, aJob}},
		buttons: map[core.Verb]handler{
			pressAsk:        (*interaction).askChosen,
			core.PressReply: (*interaction).replyInForm,
		},
	}
}

// ask starts an attended squad. When the first word is no job's name and there are several jobs,
// it asks which one is meant.
func (in *interaction) ask() error {
	if strings.TrimSpace(in.Text) == "" && len(in.Files) == 0 {
		return core.Say("chat.ask_usage")
	}
	prompt, err := call(in, api.FindAgent, in.Text)
	if which, isAmbiguous := errors.AsType[api.WhichJobError](err); isAmbiguous {
		return in.write(func(s *cards.Sheet) { in.whichJob(s, core.Say("chat.ask_whom"), pressAsk, which.Jobs) })
	}
	if err != nil {
		return err
	}
	return in.startConversation(api.Ask, prompt, in.Files)
}

// whichJob renders a button for each of the first jobs. A button cannot hold the text of the command, so it
// refers to this input's entry in the inbox.
func (in *interaction) whichJob(s *cards.Sheet, question core.Phrase, verb core.Verb, jobs []string) {
	const perRow = 3
	stored, _ := s.Tx.Inbox().Get(in.ID)
	s.Line(question)
	var all []core.Button
	for _, job := range jobs[:min(len(jobs), cards.MaxRows*perRow)] {
		press := core.Press{Verb: verb, Target: job, Detail: digits(stored.Order)}
		all = append(all, core.Button{Label: job, Press: press})
	}
	s.Rows(perRow, all)
}

func (in *interaction) askChosen() error {
	return in.jobChosen("ask", core.Say("chat.asked"), func(input core.Input) error {
		return in.startConversation(api.Ask, api.Prompt{To: in.Press.Target, Text: input.Text}, input.Files)
	})
}

// jobChosen carries out, once, the command that a button of whichJob refers to, and puts done in the buttons' place.
func (in *interaction) jobChosen(command string, done core.Phrase, do func(core.Input) error) error {
	if _, taken := in.choosing.LoadOrStore(in.Press.Detail, struct{}{}); taken {
		return nil
	}
	defer in.choosing.Delete(in.Press.Detail)
	asked, err := core.Read(in.Store, func(tx *core.Tx) core.InboxEntry {
		for entry := range tx.Inbox().All() {
			if digits(entry.Order) == in.Press.Detail && entry.Input.Command == command {
				return entry
			}
		}
		return core.InboxEntry{}
	})
	if err != nil {
		return err
	}
	if asked.Order == 0 || asked.Executed {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	// The operation is credited to the command, so that a second tap finds it executed.
	in.by.Input = asked.Input.ID
	if err := do(asked.Input); err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) { s.Line(done.With("Job", in.Press.Target)) })
}

func (in *interaction) reset() error {
	if in.argument() == "" {
		return core.Say("chat.reset_usage")
	}
	job, err := call(in, api.ResetConversation, in.argument())
	if err != nil {
		return err
	}
	return in.say(core.Say("overview.reset").With("Job", job))
}

func (in *interaction) replyInForm() error {
	if !in.Form {
		return in.openForm(core.Say("form.reply_title"), core.Say("form.reply_label"))
	}
	return in.continueConversation(in.Press.Target)
}

// continueConversation tells a run that has not ended, and otherwise goes on with its conversation in a new squad.
func (in *interaction) continueConversation(about string) error {
	run, err := in.repliedRun(about)
	switch {
	case err != nil:
		return err
	case !run.Status.HasEnded():
		return in.tellRun(run.ID.String(), in.Text)
	}
	return in.startConversation(api.Reply, api.Prompt{To: run.ID.String(), Text: in.Text}, in.Files)
}

// startConversation downloads the attached files and starts an attended squad. It sends no answer, because the
// squad's progress message serves as one.
func (in *interaction) startConversation(
	op api.Op[api.Prompt, api.Started], prompt api.Prompt, files []core.Upload,
) error {
	if len(files) == 0 {
		if strings.TrimSpace(prompt.Text) == "" {
			return core.Say("chat.ask_usage")
		}
		_, err := call(in, op, prompt)
		return err
	}
	in.releaseAndAcknowledge()
	paths, discard, err := in.download(files)
	if err == nil {
		prompt.Files = paths
		_, err = call(in, op, prompt)
	}
	if err != nil {
		discard()
	}
	return err
}
