package chat

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// linesAtOnce bounds each part of /today and /status.
const linesAtOnce = 8

// status puts what is wrong first, each trouble with its fix.
func (t *turn) status() error {
	status, err := t.Engine.Status()
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		if len(status.Troubles) == 0 {
			s.Title(core.Say("chat.status_well"))
		} else {
			s.Title(core.Say("chat.status_troubled").Counting(len(status.Troubles)))
		}
		drawTroubles(s, status)
		drawPause(s)
		if !status.QuietUntil.IsZero() {
			s.Line(core.Say("chat.quiet_until").With("When", s.Clock(status.QuietUntil)))
		}
		s.Gap()
		drawCounts(s, status)
		drawQueues(s, status)
		offerResume(s)
		offerPending(s, status)
	})
}

func drawTroubles(s *cards.Sheet, status engine.Status) {
	for _, trouble := range status.Troubles {
		s.Line(core.Say("chat.trouble").WithPhrase("Trouble", trouble))
	}
	for _, limit := range status.Limits {
		s.Line(core.Say("chat.limited").With("Agent", cards.Dotted(limit.Agent, limit.Host)).With("When", s.When(limit.LimitedUntil)))
	}
}

func drawCounts(s *cards.Sheet, status engine.Status) {
	s.Line(core.Say("chat.count_running").Counting(status.Running))
	if status.Queued > 0 {
		s.Line(core.Say("chat.count_queued").Counting(status.Queued))
	}
	s.Line(core.Say("chat.count_pending").Counting(status.Pending))
	if status.OpenTasks > 0 {
		s.Line(core.Say("chat.count_tasks").Counting(status.OpenTasks))
	}
	s.Line(core.Say("chat.count_jobs").Counting(status.Jobs))
	spent := core.Say("chat.spent")
	if status.Budget > 0 {
		spent = core.Say("chat.spent_of").WithMoney("Budget", status.Budget)
	}
	s.Line(spent.With("Cost", s.Cost(status.SpentToday)))
	s.Line(core.Say("chat.next_report").With("When", s.When(status.NextReport)))
}

// drawQueues leaves out a notice that has only just been posted, such as the reply before this one.
func drawQueues(s *cards.Sheet, status engine.Status) {
	if backlog := status.Backlog; backlog.Waiting > 0 && s.Now.Sub(backlog.Oldest) > core.MaxSleep {
		s.Line(core.Say("chat.undelivered").Counting(backlog.Waiting).With("When", s.When(backlog.Oldest)))
	}
	if held := status.Backlog.Held; held > 0 {
		s.Line(core.Say("chat.held").Counting(held))
	}
	if setAside := status.Backlog.SetAside; setAside > 0 {
		s.Line(core.Say("chat.set_aside").Counting(setAside))
	}
	some(s, status.Mail, func(queue core.MailQueue) {
		s.Line(core.Say("chat.mail_queue").With("Name", queue.Name).Counting(queue.Depth).WithDuration("Age", s.Now.Sub(queue.Oldest)))
	})
}

func offerPending(s *cards.Sheet, status engine.Status) {
	if status.Pending > 0 {
		s.Row(s.Button(core.Press{Verb: pressPending}))
	}
}

// some draws the first items, and counts the rest.
func some[V any](s *cards.Sheet, items []V, draw func(V)) {
	for _, item := range items[:min(len(items), linesAtOnce)] {
		draw(item)
	}
	if more := len(items) - linesAtOnce; more > 0 {
		s.Line(core.Say("chat.and_more").Counting(more))
	}
}

// today has the latest report on top for a day, and then the present.
func (t *turn) today() error {
	today, err := t.Engine.Today()
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		if today.Report != nil {
			s.Message = digest.RenderText(s.Tx, *today.Report, s.Preferences)
			s.Gap()
		}
		s.Title(core.Say("chat.today").With("When", s.Moment(s.Now)))
		drawPause(s)
		drawTroubles(s, today.Status)
		if len(today.Runs)+len(today.Pending) == 0 {
			s.Line(core.Say("chat.all_calm"))
		}
		section(s, core.Say("chat.today_waiting"), today.Pending, s.RequestLine)
		section(s, core.Say("chat.today_running"), today.Runs, func(run core.Run) {
			runLine(s, run)
			s.Detail(literal.Line(cards.Dotted(s.Say(run.Reason), run.Activity), 70))
		})
		section(s, core.Say("chat.today_due"), today.Due, func(slot engine.Slot) { s.Item(slot.Job, s.When(slot.At)) })
		offerResume(s)
		offerPending(s, today.Status)
	})
}

func section[V any](s *cards.Sheet, title core.Phrase, items []V, draw func(V)) {
	if len(items) > 0 {
		s.Gap()
		s.Title(title)
		some(s, items, draw)
	}
}
