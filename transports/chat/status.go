package chat

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// linesAtOnce bounds each part of /today and /status.
const linesAtOnce = 8

func statusTopic() topic {
	return topic{commands: []command{
		{"today", (*interaction).today, nothing},
		{"status", (*interaction).status, nothing},
	}}
}

// status shows the daemon's state. Problems come first, each with its fix.
func (in *interaction) status() error {
	status, err := call(in, api.GetStatus, api.None{})
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		if len(status.Troubles) == 0 {
			s.Title(core.Say("chat.status_well"))
		} else {
			s.Title(core.Say("chat.status_troubled").Counting(len(status.Troubles)))
		}
		renderTroubles(s, status)
		renderPause(s, status.PauseState)
		if status.Quiet {
			s.Line(core.Say("chat.quiet_until").With("When", s.Clock(status.QuietUntil)))
		}
		s.Gap()
		for _, line := range status.Figures(s.Printer, s.When) {
			s.Line(line)
		}
		renderFirst(s, status.Mail, func(queue api.MailQueue) { s.Line(queue.Text()) })
		offerResume(s, status.PauseState)
		offerPending(s, status)
		offerChanges(s, status)
		if status.OpenTasks > 0 {
			firstPage := core.Press{Verb: pressPage, Target: string(taskList), Detail: pagePosition(0, "")}
			s.Row(core.Button{Label: s.Say(core.Say("list.tasks")), Press: firstPage})
		}
	})
}

func renderTroubles(s *cards.Sheet, status api.Status) {
	for _, trouble := range status.Troubles {
		s.Line(core.Say("chat.trouble").With("Trouble", trouble))
	}
	for _, limit := range status.Limits {
		s.Add(core.TextBlock(core.Line, "⏳ "+s.Say(limit.Text(s.When))))
	}
}

func offerPending(s *cards.Sheet, status api.Status) {
	if status.Pending > 0 {
		s.Row(s.Button(core.Press{Verb: pressPending}))
	}
}

func offerChanges(s *cards.Sheet, status api.Status) {
	if status.WaitingChanges > 0 {
		firstPage := core.Press{Verb: pressPage, Target: string(changeList), Detail: pagePosition(0, "")}
		s.Row(core.Button{Label: s.Say(core.Say("list.changes")), Press: firstPage})
	}
}

// renderFirst renders at most linesAtOnce items, and says how many more there are.
func renderFirst[V any](s *cards.Sheet, items []V, render func(V)) {
	for _, item := range items[:min(len(items), linesAtOnce)] {
		render(item)
	}
	if more := len(items) - linesAtOnce; more > 0 {
		s.Line(core.Say("chat.and_more").Counting(more))
	}
}

// today shows the latest report if it is less than a day old, and then what waits, runs and is due.
func (in *interaction) today() error {
	today, err := call(in, api.GetToday, api.None{})
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.ReportText(today.Report.ID)
		s.Gap()
		s.Title(core.Say("today.now").With("When", s.Moment(s.Now)))
		renderPause(s, today.Status.PauseState)
		renderTroubles(s, today.Status)
		if len(today.Runs)+len(today.Pending) == 0 {
			s.Line(core.Say("today.idle"))
		}
		s.Line(today.Status.ChangesText())
		renderSection(s, core.Say("today.waiting"), today.Pending, s.RequestLine)
		renderSection(s, core.Say("today.running"), today.Runs, func(run api.Run) {
			runLine(s, run)
			s.Detail(literal.Line(cards.Dotted(run.Reason, run.Activity), 70))
		})
		renderSection(s, core.Say("today.due"), today.Due, func(slot api.Slot) { s.Item(slot.Job, s.When(slot.At)) })
		offerResume(s, today.Status.PauseState)
		offerPending(s, today.Status)
	})
}

func renderSection[V any](s *cards.Sheet, title core.Phrase, items []V, render func(V)) {
	if len(items) > 0 {
		s.Gap()
		s.Title(title)
		renderFirst(s, items, render)
	}
}
