// Package cards renders what the owner reads in a chat: requests, questions, results and other notices.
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

// Renderer implements core.Renderer. A message that is edited later, such as a settled card or a
// squad's progress, has no file and fits one part in every chat.
type Renderer struct {
	Live  *config.Live
	Clock core.Clock
}

// Render implements core.Renderer.
func (r Renderer) Render(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	sheet := NewSheet(tx, r.Live, r.Clock)
	found := sheet.notice(notice)
	return sheet.Message, found
}

// RenderEdit implements core.Renderer.
func (r Renderer) RenderEdit(tx *core.Tx, notice core.Notice) (core.Message, bool) {
	sheet := NewSheet(tx, r.Live, r.Clock)
	sheet.isEdit = true
	found := sheet.notice(notice)
	return sheet.Message, found
}

func (s *Sheet) notice(notice core.Notice) (found bool) {
	if notice.Edit != 0 {
		return s.editCard(notice.Edit)
	}
	switch notice.Kind {
	case core.RequestNotice:
		return s.request(notice.Request)
	case core.ResultNotice:
		return s.result(notice)
	case core.ProgressNotice:
		return s.progress(notice.Run)
	case core.ReportNotice:
		return s.report(notice.Report)
	case core.AlertNotice:
		s.alert(notice)
	case core.MessageNotice:
		s.agentMessage(notice)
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

// agentMessage renders a message that an agent wrote. Its heading names the sender, so that it cannot pass for
// one of Veglia's own.
func (s *Sheet) agentMessage(notice core.Notice) {
	s.Title(core.Say("card.message").With("From", literal.Line(notice.From, 60)))
	s.Add(markdown.Blocks(notice.Markdown)...)
	s.attach(notice.Attachment)
}

// reply renders the answer to an input. That is a copy of a request's card, the state of a tell, or a prepared
// message, which may come after a report or a change's card, and carry a file.
func (s *Sheet) reply(notice core.Notice) bool {
	if notice.Request != "" {
		return s.request(notice.Request)
	}
	if notice.Tell != 0 {
		return s.tell(notice.Tell)
	}
	if notice.Report != 0 && !s.report(notice.Report) || notice.Change != 0 && !s.changeCard(notice.Change) {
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
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		s.Line(core.Say("card.file_gone").With("Name", literal.Visible(name)))
	case len(data) == 0:
		s.Line(core.Say("card.file_empty").With("Name", literal.Visible(name)))
	default:
		s.Files = append(s.Files, core.File{Name: name, Data: data})
	}
}

// Describe implements core.Renderer.
func (r Renderer) Describe(tx *core.Tx, notice core.Notice) core.Phrase {
	switch notice.Kind {
	case core.RequestNotice:
		request, _ := tx.Requests().Get(notice.Request)
		action := literal.Line(request.Action.Text(), 60)
		return core.Say("card.about_request").With("Job", notice.Job).With("Action", action)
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
