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
		commands: []command{{"report", (*turn).report, theWordNow}},
		buttons:  map[core.Verb]handler{pressReport: (*turn).report, core.PressDetails: (*turn).details},
	}
}

// report sends the latest report or a numbered one, or has one written. Each is a new message,
// since an edit cannot change the picture.
func (t *turn) report() error {
	if strings.EqualFold(t.argument(), reportNow) {
		return t.writeReport()
	}
	report, err := call(t, api.FindReport, t.argument())
	if errors.Is(err, api.ErrNoReport) && t.argument() == "" {
		return t.say(core.Say("chat.no_reports"), core.Press{Verb: pressReport, Target: reportNow})
	}
	if err != nil {
		return inChatWords(err)
	}
	paging, err := t.draw(func(s *cards.Sheet) { s.Row(reportButtons(s, report)...) })
	if err == nil {
		t.reply(core.Notice{Report: report.ID, Message: &paging})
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

// writeReport answers only when the report itself will not: it waits for its prose, or goes elsewhere.
func (t *turn) writeReport() error {
	report, err := call(t, api.WriteReport, api.None{})
	if err != nil {
		return err
	}
	usual := []core.Address{{Service: t.From.Service}, {Service: t.From.Service, User: t.Sender.ID}}
	if chat := t.Live.Current().Chat(t.From.Service); chat != nil && !chat.Address.IsZero() {
		usual = []core.Address{chat.Address}
	}
	if report.Unsent || !slices.Contains(usual, t.From) {
		return t.say(core.Say("chat.report_coming"))
	}
	return nil
}

func (t *turn) details() error {
	report, err := call(t, api.FindReport, t.Press.Target)
	if err != nil {
		return inChatWords(err)
	}
	return t.write(func(s *cards.Sheet) { s.ReportDetails(report.ID) })
}
