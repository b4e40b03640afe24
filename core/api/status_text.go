package api

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Figures are the lines of a status that every front end shows alike. A line with nothing to say is
// left out. The function when gives an instant in the front end's own form.
func (s Status) Figures(printer locales.Printer, when func(time.Time) string) (lines []core.Phrase) {
	addIf := func(holds bool, line core.Phrase) {
		if holds {
			lines = append(lines, line)
		}
	}
	spent := printer.Cost(s.Spent)
	// A notice that has only just been posted, such as the reply before this one, is not late.
	isLate := s.Outbox > s.Held && s.Now.Sub(s.OutboxSince) > core.MaxSleep

	addIf(true, core.Say("overview.running").Counting(s.Running))
	addIf(s.Queued > 0, core.Say("overview.queued").Counting(s.Queued))
	addIf(true, core.Say("overview.pending").Counting(s.Pending))
	addIf(s.WaitingChanges > 0, s.ChangesText())
	addIf(s.OpenTasks > 0, core.Say("overview.open_tasks").Counting(s.OpenTasks))
	addIf(true, core.Say("overview.jobs").Counting(s.Jobs))
	addIf(s.Budget == 0, core.Say("overview.spent").With("Cost", spent))
	addIf(s.Budget > 0, core.Say("overview.spent_of").With("Cost", spent).WithMoney("Budget", s.Budget))
	addIf(true, core.Say("overview.next_report").With("When", when(s.NextReport)))
	addIf(s.Sandbox.Level != "", s.Sandbox.Level.Text())
	addIf(s.Sandbox.Level == core.LevelFiles, core.Say("level.see_doctor"))
	addIf(isLate, core.Say("overview.undelivered").Counting(s.Outbox-s.Held).With("When", when(s.OutboxSince)))
	addIf(s.Held > 0, core.Say("overview.held").Counting(s.Held))
	addIf(s.SetAside > 0, core.Say("overview.set_aside").Counting(s.SetAside))
	return lines
}

// ChangesText counts the changes that wait. It is zero if none does.
func (s Status) ChangesText() core.Phrase {
	if s.WaitingChanges == 0 {
		return core.Phrase{}
	}
	return core.Say("changes.waiting_count").Counting(s.WaitingChanges)
}

// Text gives the level with its cause and the fix.
func (s SandboxStatus) Text() core.Phrase {
	return core.Say("level.with_cause").WithPhrase("Level", s.Level.Text()).With("Problem", s.Problem)
}

// Text is the line of a status about one queue.
func (q MailQueue) Text() core.Phrase {
	age := time.Duration(q.Age) * time.Second
	return core.Say("overview.mail_queue").With("Name", q.Name).Counting(q.Depth).WithDuration("Age", age)
}
