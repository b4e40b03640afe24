package chat

import (
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// A command's description is the message menu.NAME.
type command struct {
	name   string
	handle handler
	takes  arguments
}

// arguments names the message takes.NAME, which says what may follow a command.
type arguments string

const (
	nothing       arguments = ""
	aJob          arguments = "job"
	aRun          arguments = "run"
	aChange       arguments = "change"
	aRequest      arguments = "request"
	requestReason arguments = "request_reason"
	jobText       arguments = "job_text"
	runText       arguments = "run_text"
	mailboxText   arguments = "mailbox_text"
	theWordNow    arguments = "now"
	hours         arguments = "hours"
	aSetting      arguments = "setting"
	aCode         arguments = "code"
	jobOrGrant    arguments = "grants"
	jobOrFailed   arguments = "runs"
	jobKeyValue   arguments = "job_key_value"
	aPrompt       arguments = "prompt"
	aLoginList    arguments = "logins"
	aRemoval      arguments = "removal"
)

func (a arguments) startsWithJob() bool {
	return slices.Contains([]arguments{aJob, aRun, aChange, jobText, jobOrGrant, runText, jobOrFailed, jobKeyValue}, a)
}

func (a arguments) mayEndInProse() bool {
	return a == jobText || a == mailboxText || a == requestReason || a == aChange || a == runText ||
		a == jobKeyValue || a == aPrompt
}

// A topic is the commands and buttons of one file. To add either, add it to that file's topic.
type topic struct {
	commands []command
	buttons  map[core.Verb]handler
}

// collectTopics gives the commands in the groups that /help shows, and the handler of each button.
func collectTopics() (menu [][]command, buttons map[core.Verb]handler) {
	help := helpTopic()
	buttons = map[core.Verb]handler{}
	for _, group := range [][]topic{
		{statusTopic(), requestTopic(), questionTopic()},
		{jobTopic(), newJobTopic(), editTopic(), askTopic(), tellTopic(), runTopic(), mailTopic(), pageTopic()},
		{changeTopic(), diffTopic()},
		{stopTopic(), choiceTopic(), sentenceTopic()},
		{reportTopic(), taskTopic(), ticketTopic(), notesTopic(), historyTopic()},
		{settingsTopic(), grantTopic(), ownerTopic(), webTopic(), help},
	} {
		var commands []command
		for _, topic := range group {
			commands = append(commands, topic.commands...)
			maps.Copy(buttons, topic.buttons)
		}
		menu = append(menu, commands)
	}
	return menu, buttons
}

func (c *Chat) findCommand(name string) (command, bool) {
	all := slices.Concat(c.menu...)
	at := slices.IndexFunc(all, func(one command) bool { return one.name == name })
	if at < 0 {
		return command{}, false
	}
	return all[at], true
}

func (in *interaction) command() error {
	if in.Command == "start" {
		return in.help()
	}
	if command, found := in.findCommand(in.Command); found {
		return command.handle(in)
	}
	var names []string
	for _, command := range slices.Concat(in.menu...) {
		names = append(names, command.name)
	}
	if meant := config.Suggest(in.Command, names); meant != "" {
		return core.Say("chat.command_meant").With("Typed", literal.Line(in.Command, 40)).With("Meant", meant)
	}
	return core.Say("chat.command_unknown").With("Typed", literal.Line(in.Command, 40))
}

func (c command) menuItem(printer locales.Printer) core.MenuItem {
	item := core.MenuItem{
		Name:        c.name,
		Description: printer.Say(core.Say("menu." + c.name)),
		Completes:   c.takes.startsWithJob(),
		TakesFile:   c.takes == jobText,
		TakesProse:  c.takes.mayEndInProse(),
	}
	if c.takes != nothing {
		item.Arguments = printer.Say(core.Say("takes." + string(c.takes)))
	}
	return item
}

// Menu implements core.Receiver.
func (r *receiver) Menu() (menu []core.MenuItem) {
	printer := r.API.Printer()
	for _, command := range slices.Concat(r.menu...) {
		menu = append(menu, command.menuItem(printer))
	}
	return menu
}

// Complete implements core.Receiver.
func (r *receiver) Complete(sender core.Sender, name, typed string) []string {
	const most = 25
	command, _ := r.findCommand(name)
	if owner, _ := r.senderIsOwner(r.transport.Name(), sender); !owner || !command.takes.startsWithJob() {
		return nil
	}
	// With an error there is nothing to suggest, and the command itself will then say what is wrong.
	names, _ := api.MatchJobs.Call(r.ctx, r.API, api.Caller{Role: api.AsOwner}, typed)
	return names[:min(len(names), most)]
}
