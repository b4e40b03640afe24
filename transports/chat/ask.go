package chat

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func askTopic() topic {
	return topic{
		commands: []command{{"ask", (*interaction).ask, jobText}, {"reset", (*interaction).reset, aJob}},
		buttons: map[core.Verb]handler{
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
	prompt, err := in.jobAndText()
	if which, isAmbiguous := errors.AsType[api.WhichJobError](err); isAmbiguous {
		return in.askWhichJob(in.Command, in.Text, which.Jobs)
	}
	if err != nil {
		return err
	}
	return in.startConversation(api.Ask, prompt, in.Files)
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
