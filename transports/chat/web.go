package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// pressEndLogin has a login's id, or api.AllLogins.
const pressEndLogin core.Verb = "logout"

func webTopic() topic {
	return topic{
		commands: []command{{"web", (*interaction).web, aLoginList}},
		buttons: map[core.Verb]handler{
			pressEndLogin:         func(in *interaction) error { return in.endLogin(in.Press.Target) },
			cards.PressReportHTML: (*interaction).reportAsPage,
		},
	}
}

// web sends a link, or takes "logins" or "end ID".
func (in *interaction) web() error {
	switch word, id := literal.FirstWord(strings.ToLower(in.Text)); {
	case word == "":
		return in.sendLink()
	case word == "logins" && id == "":
		return in.showLogins(core.Phrase{})
	case word == "end" && id != "":
		return in.endLogin(id)
	}
	return core.Say("web.chat_usage")
}

// sendLink sends the link in private, since whoever reads it can use it. The message is never stored.
func (in *interaction) sendLink() error {
	var owner string
	if in.From.Service != core.Console {
		owner = core.Owner{Service: in.From.Service, User: in.Sender.ID}.ID()
	}
	link, err := call(in, api.OpenWeb, owner)
	if err != nil {
		return err
	}
	to := in.From
	if !in.isPrivate() {
		to = core.Address{Service: in.From.Service, User: in.Sender.ID}
		if err := in.say(core.Say("web.link_in_private")); err != nil {
			return err
		}
	}
	message, err := in.render(func(s *cards.Sheet) {
		s.Line(core.Say("web.link_means").With("When", s.When(link.Expires)))
		address := cmp.Or(link.RemoteURL, link.URL)
		s.Add(core.LineOf(core.Span{Text: address, URL: address}))
		if link.RemoteURL == "" {
			s.Line(core.Say("web.link_is_local"))
		}
	})
	if err == nil {
		in.Outbox.PostUnstored(core.Notice{Kind: core.ReplyNotice, Urgency: core.Awaited, To: to, Message: &message})
	}
	return err
}

func (in *interaction) endLogin(id string) error {
	ended, err := call(in, api.EndLogin, id)
	if err != nil {
		return err
	}
	return in.showLogins(core.Say("web.logins_ended").Counting(len(ended)))
}

// showLogins lists the logins, under a line about what has just changed if there is one.
func (in *interaction) showLogins(changed core.Phrase) error {
	const most = 8
	logins, err := call(in, api.ListLogins, api.None{})
	if err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) {
		s.Line(changed)
		s.Title(core.Say("web.logins"))
		if len(logins) == 0 {
			s.Line(core.Say("web.no_logins"))
			return
		}
		var endings []core.Button
		for _, login := range logins[:min(len(logins), most)] {
			s.Item(string(login.ID), login.Device, login.By.Text(s.Printer), s.When(login.Created))
			end := core.Press{Verb: pressEndLogin, Target: string(login.ID)}
			endings = append(endings, s.ButtonFor(end.Target, end))
		}
		if len(logins) > most {
			s.Line(core.Say("chat.and_more").Counting(len(logins) - most))
		}
		s.Rows(2, endings)
		all := core.Press{Verb: pressEndLogin, Target: api.AllLogins}
		s.Row(core.Button{Label: s.Say(core.Say("web.end_all")), Tone: core.Negative, Press: all})
	})
}

// offerReportPage adds the button that sends a report as an HTML file, if the message has room for one more.
func offerReportPage(s *cards.Sheet, report core.ReportID) {
	const longestRow = 5
	button := s.Button(core.Press{Verb: cards.PressReportHTML, Target: digits(report)})
	all := append(slices.Concat(s.Buttons...), button)
	switch {
	case len(s.Buttons) < cards.MaxRows:
		s.Row(button)
	case len(all) <= cards.MaxRows*longestRow:
		s.Buttons = nil
		s.Rows((len(all)+cards.MaxRows-1)/cards.MaxRows, all)
	}
}

func (in *interaction) reportAsPage() error {
	in.releaseAndAcknowledge()
	file, err := screens.ReportFile(in.ctx, in.API, in.Clock, in.Press.Target)
	if err != nil {
		return inChatWords(err)
	}
	return in.replyWithFile(file, func(s *cards.Sheet) { s.Line(core.Say("web.report_file")) })
}
