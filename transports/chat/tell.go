package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
)

func tellTopic() topic {
	return topic{
		commands: []command{{"tell", (*interaction).tell, runText}, {"watch", (*interaction).watch, aRun}},
		buttons: map[core.Verb]handler{
			core.PressTell:   (*interaction).tellInForm,
			core.PressRetell: (*interaction).retell,
			core.PressWatch:  (*interaction).watch,
			core.PressResult: (*interaction).view,
		},
	}
}

func (in *interaction) tell() error {
	run, text := literal.FirstWord(in.Text)
	if strings.TrimSpace(text) == "" && len(in.Files) == 0 {
		return core.Say("tell.usage")
	}
	return in.tellRun(strings.TrimRight(run, ":,"), text)
}

func (in *interaction) tellInForm() error {
	if !in.Form {
		return in.openForm(core.Say("tell.form_title"), core.Say("form.reply_label"))
	}
	return in.tellRun(in.Press.Target, in.Text)
}

// tellRun sends no answer, because the operation sends one that follows the tell until it is heard.
func (in *interaction) tellRun(run, text string) error {
	if len(in.Files) > 0 {
		return api.ErrTellFiles
	}
	_, err := call(in, api.Tell, api.Prompt{To: run, Text: text})
	return in.offerRuns(err, core.Say("tell.which"), core.PressTell)
}

// repliedRun gives the run that the input is for, when it answers a message about a run.
func (in *interaction) repliedRun(run string) (api.Run, error) {
	if parent := in.parent(); parent.OfSquad || parent.Kind == core.ProgressNotice {
		squad, err := call(in, api.GetSquad, run)
		return squad.Leader, err
	}
	return call(in, api.GetRun, run)
}

func (in *interaction) retell() error {
	_, err := call(in, api.Retell, in.Press.Target)
	return err
}

func (in *interaction) watch() error {
	_, err := call(in, api.Watch, in.argument())
	return in.offerRuns(err, core.Say("tell.which_to_watch"), core.PressWatch)
}
