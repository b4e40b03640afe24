package chat

import (
	"errors"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

const reportNow = "now"

func reportTopic() topic {
	return topic{
		commands: []command{{"report", (*interaction).report, theWordNow}},
		buttons:  map[core.Verb]handler{pressReport: (*interaction).report, core.PressDetails: (*interaction).details},
	}
}

// report sends the latest report or a numbered one, or has one written. Each is a new message,
// since an edit cannot change the picture.
func (in *interaction) report() error {
	if strings.EqualFold(in.argument(), reportNow) {
		return in.writeReport()
	}
	report, err := call(in, api.FindReport, in.argument())
	if errors.Is(err, api.ErrNoReport) && in.argument() == "" {
		return in.say(core.Say("chat.no_reports"), core.Press{Verb: pressReport, Target: reportNow})
	}
	if err != nil {
		return inChatWords(err)
	}
	paging, err := in.render(func(s *cards.Sheet) { s.Row(reportButtons(s, report)...) })
	if err == nil {
		in.reply(core.Notice{Report: report.ID, Message: &paging})
	}
	return err
}

// inChatWords replaces the error for a missing report, which names a command of the command line.
func inChatWords(err error) error {
	if errors.Is(err, api.ErrNoReport) {
		return core.Say("chat.no_such_report")
	}
	return err
}

func reportButtons(s *cards.Sheet, shown api.FoundReport) (row []core.Button) {
	to := func(label core.Phrase, report api.ReportRef) core.Button {
		press := core.Press{Verb: pressReport, Target: digits(report.ID)}
		return core.Button{Label: s.Say(label.With("Date", s.Date(report.At))), Press: press}
	}
	if shown.Earlier.ID != 0 {
		row = append(row, to(core.Say("button.earlier"), shown.Earlier))
	}
	if shown.Later.ID != 0 {
		return append(row, to(core.Say("button.later"), shown.Later))
	}
	return append(row, s.Button(core.Press{Verb: pressReport, Target: reportNow}))
}

// writeReport has a report written now. Usually the report itself is the answer. A note is sent only if the
// report is waiting for its prose, or goes to another chat.
func (in *interaction) writeReport() error {
	report, err := call(in, api.WriteReport, api.None{})
	if err != nil {
		return err
	}
	usual := []core.Address{{Service: in.From.Service}, {Service: in.From.Service, User: in.Sender.ID}}
	if chat := in.Live.Current().Chat(in.From.Service); chat != nil && !chat.Address.IsZero() {
		usual = []core.Address{chat.Address}
	}
	if report.Unsent || !slices.Contains(usual, in.From) {
		return in.say(core.Say("chat.report_coming"))
	}
	return nil
}

func (in *interaction) details() error {
	report, err := call(in, api.FindReport, in.Press.Target)
	if err != nil {
		return inChatWords(err)
	}
	return in.write(func(s *cards.Sheet) {
		s.ReportDetails(report.ID)
		offerReportPage(s, report.ID)
	})
}
