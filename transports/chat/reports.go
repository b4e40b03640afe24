package chat

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

const reportNow = "now"

// report sends the latest report or a numbered one, or has one written. Each is a new message,
// since an edit cannot change the picture.
func (t *turn) report() error {
	wanted := strings.ToLower(t.argument())
	if wanted == reportNow {
		return t.writeReport()
	}
	var report core.Report
	paging, err := t.draw(func(s *cards.Sheet) {
		if wanted == "" {
			report, _ = core.First(s.Tx.Reports().Newest())
		} else {
			report, _ = s.Tx.Reports().Get(numbered[core.ReportID](wanted))
		}
		s.Row(reportButtons(s, report.ID)...)
	})
	switch {
	case err != nil:
		return err
	case report.ID == 0 && wanted != "":
		return core.Say("chat.no_such_report")
	case report.ID == 0:
		return t.say(core.Say("chat.no_reports"), core.Press{Verb: pressReport, Target: reportNow})
	}
	t.reply(core.Notice{Report: report.ID, Message: &paging})
	return nil
}

func reportButtons(s *cards.Sheet, shown core.ReportID) (row []core.Button) {
	to := func(label core.Phrase, report core.Report) core.Button {
		return core.Button{Label: s.Say(label.With("Date", s.Date(report.At))), Press: core.Press{Verb: pressReport, Target: digits(report.ID)}}
	}
	if earlier, found := core.First(s.Tx.Reports().Before(shown)); found {
		row = append(row, to(core.Say("button.earlier"), earlier))
	}
	if later, found := core.First(s.Tx.Reports().After(shown)); found {
		return append(row, to(core.Say("button.later"), later))
	}
	return append(row, s.Button(core.Press{Verb: pressReport, Target: reportNow}))
}

// writeReport answers only when the report itself will not: it waits for its prose, or goes elsewhere.
func (t *turn) writeReport() error {
	report, err := t.Engine.ReportNow(t.by)
	if err != nil {
		return err
	}
	duty, err := core.Read(t.Store, func(tx *core.Tx) core.ReportState { return tx.ReportState().Get() })
	if err != nil {
		return err
	}
	usual := []core.Address{{Service: t.From.Service}, {Service: t.From.Service, User: t.Sender.ID}}
	if chat := t.Live.Current().Chat(t.From.Service); chat != nil && !chat.Address.IsZero() {
		usual = []core.Address{chat.Address}
	}
	if duty.Unsent == report.ID || !slices.Contains(usual, t.From) {
		return t.say(core.Say("chat.report_coming"))
	}
	return nil
}

func (t *turn) details() error {
	return t.write(func(s *cards.Sheet) {
		if report, found := s.Tx.Reports().Get(numbered[core.ReportID](t.Press.Target)); found {
			s.Message = digest.RenderDetails(s.Tx, report, s.Preferences)
		} else {
			s.Line(core.Say("chat.no_such_report"))
		}
	})
}
