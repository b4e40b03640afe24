// Package cards draws what the owner reads in a chat: requests, questions, results and other notices.
package cards

import (
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
)

// Renderer implements core.Artist. A message that is edited later, such as a settled card or a
// squad's progress, has no file and fits one part in every chat.
type Renderer struct {
	Live  *config.Live
	Clock core.Clock
}

// Render implements core.Artist.
func (a Renderer) Render(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	sheet := NewSheet(tx, a.Live, a.Clock)
	found := sheet.notice(notice)
	return sheet.Message, found
}

// RenderEdit implements core.Renderer.
func (a Renderer) RenderEdit(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	sheet := NewSheet(tx, a.Live, a.Clock)
	sheet.isEdit = true
	found := sheet.notice(notice)
	return sheet.Message, found
}

func (s *Sheet) notice(notice core.Notice) (found bool) {
	switch notice.Kind {
	case core.RequestNotice:
		return s.request(notice.Request)
	case core.ResultNotice:
		return s.Run(notice.Run)
	case core.ProgressNotice:
		return s.progress(notice.Run)
	case core.ReportNotice:
		return s.report(notice.Report)
	case core.AlertNotice:
		s.alert(notice)
	case core.MessageNotice:
		s.letter(notice)
	case core.ReplyNotice:
		return s.reply(notice)
	default:
		return false
	}
	return true
}

func (s *Sheet) report(id core.ReportID) bool {
	report, found := s.Tx.Reports().Get(id)
	switch {
	case found && s.isEdit:
		s.Message = digest.RenderText(s.Tx, report, s.Preferences)
	case found:
		s.Message = digest.Render(s.Tx, report, s.Preferences)
	}
	return found
}

// ReportText replaces the message with a report's text and buttons, without its picture.
func (s *Sheet) ReportText(id core.ReportID) {
	if report, found := s.Tx.Reports().Get(id); found {
		s.Message = digest.RenderText(s.Tx, report, s.Preferences)
	}
}

// ReportDetails replaces the message with what is behind a report's Details.
func (s *Sheet) ReportDetails(id core.ReportID) {
	if report, found := s.Tx.Reports().Get(id); found {
		s.Message = digest.RenderDetails(s.Tx, report, s.Preferences)
	}
}

func (s *Sheet) alert(notice core.Notice) {
	s.Line(notice.Text)
	for _, press := range notice.Presses {
		s.Row(s.Button(press))
	}
}

// letter is an agent's own message. The heading keeps it from passing for one of Veglia's.
func (s *Sheet) letter(notice core.Notice) {
	s.Title(core.Say("card.message").With("From", literal.Line(notice.From, 60)))
	s.Add(markdown.Blocks(notice.Markdown)...)
	s.attach(notice.Attachment)
}

// reply is a live copy of a card, or a message that may follow a report and carry a file.
func (s *Sheet) reply(notice core.Notice) bool {
	if notice.Request != "" {
		return s.request(notice.Request)
	}
	if notice.Report != 0 && !s.report(notice.Report) {
		return false
	}
	if message := notice.Message; message != nil {
		s.Add(message.Blocks...)
		s.Buttons = append(s.Buttons, message.Buttons...)
		s.Files = append(s.Files, message.Files...)
	}
	s.attach(notice.Attachment)
	return true
}

// attach adds a file, or says that it is gone.
func (s *Sheet) attach(path string) {
	if path == "" {
		return
	}
	name := filepath.Base(path)
	switch data, err := os.ReadFile(path); {
	case err != nil:
		s.Line(core.Say("card.file_gone").With("Name", literal.Visible(name)))
	case len(data) == 0:
		s.Line(core.Say("card.file_empty").With("Name", literal.Visible(name)))
	default:
		s.Files = append(s.Files, core.File{Name: name, Data: data})
	}
}

// Describe implements core.Artist.
func (a Renderer) Describe(tx *core.Tx, notice core.Notice) core.Phrase {
	switch notice.Kind {
	case core.RequestNotice:
		request, _ := tx.Requests().Get(notice.Request)
		return core.Say("card.about_request").With("Job", notice.Job).With("Action", literal.Line(request.Action.Text(), 60))
	case core.ResultNotice, core.ProgressNotice:
		return core.Say("card.about_result").With("Job", notice.Job)
	case core.ReportNotice:
		return core.Say("card.about_report")
	case core.AlertNotice:
		return notice.Text
	case core.MessageNotice:
		return core.Say("card.about_message").With("From", literal.Line(notice.From, 60))
	}
	return core.Say("card.about_reply")
}
