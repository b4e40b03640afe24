package chat

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

var (
	// everydayCommands are on the first page of the help, which must fit the screen of a phone.
	everydayCommands = []string{
		"today", "pending", "changes", "jobs", "run", "ask", "ticket", "new", "pause", "stopall",
	}
	// helpSections names the groups of collectTopics, in order. Each has the message help.NAME.
	helpSections = []string{"now", "jobs", "changes", "stopping", "history", "settings"}
)

func helpTopic() topic {
	return topic{
		commands: []command{{"help", (*interaction).help, nothing}},
		buttons:  map[core.Verb]handler{pressHelp: (*interaction).help},
	}
}

// help shows the everyday commands, or all of the section whose button was tapped. The buttons lead to every other
// page.
func (in *interaction) help() error {
	section := -1
	if in.Press != nil {
		section = slices.Index(helpSections, in.Press.Target)
	}
	return in.show(func(s *cards.Sheet) {
		var pages []core.Button
		for i, name := range helpSections {
			press := core.Press{Verb: pressHelp, Target: name}
			button := core.Button{Label: s.Say(core.Say("help." + name)), Press: press}
			if i == section {
				button = core.Button{Label: s.Say(core.Say("words.back")), Press: core.Press{Verb: pressHelp}}
			}
			pages = append(pages, button)
		}
		if section < 0 {
			in.renderEverydayHelp(s)
		} else {
			s.Title(core.Say("help." + helpSections[section]))
			for _, command := range in.menu[section] {
				renderMenuItem(s, command.menuItem(s.Printer))
			}
		}
		s.Rows(3, pages)
	})
}

func (in *interaction) renderEverydayHelp(s *cards.Sheet) {
	for _, name := range everydayCommands {
		if command, found := in.findCommand(name); found {
			renderMenuItem(s, core.MenuItem{Name: name, Description: command.menuItem(s.Printer).Description})
		}
	}
	s.Gap()
	s.Line(core.Say("words.help"))
	if help := s.Config.Types().Chat(in.From.Service).GroupHelp; !help.IsZero() && !in.isPrivate() {
		s.Line(help)
	}
}

func renderMenuItem(s *cards.Sheet, item core.MenuItem) {
	s.Add(core.LineOf(
		core.Span{Text: "/" + item.Name, Style: core.Command},
		core.Plain(strings.TrimRight(" "+item.Arguments, " ")+" — "+item.Description),
	))
}
