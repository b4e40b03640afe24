package api

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Figures are the lines of a status that every front end shows alike. A line with nothing to say is
// left out. The function when gives an instant in the front end's own form.
func (s Status) Figures(printer locales.Printer, when func(time.Time) string) []core.Phrase {
	var lines figures
	lines.addIf(true, core.Say("overview.running").Counting(s.Running))
	lines.addIf(s.Queued > 0, core.Say("overview.queued").Counting(s.Queued))
	lines.addIf(true, core.Say("overview.pending").Counting(s.Pending))
	lines.addIf(s.WaitingChanges > 0, s.ChangesText())
	lines.addIf(s.OpenTasks > 0, core.Say("overview.open_tasks").Counting(s.OpenTasks))
	lines.addIf(true, core.Say("overview.jobs").Counting(s.Jobs))
	return append(lines, s.OtherFigures(printer, when)...)
}

// OtherFigures are the Figures that do not count runs, jobs or what waits for the owner.
func (s Status) OtherFigures(printer locales.Printer, when func(time.Time) string) []core.Phrase {
	var lines figures
	spent := printer.Cost(s.Spent)
	// A notice that has only just been posted, such as the reply before this one, is not late.
	isLate := s.Outbox > s.Held && s.Now.Sub(s.OutboxSince) > core.MaxSleep

	lines.addIf(s.Budget == 0, core.Say("overview.spent").With("Cost", spent))
	lines.addIf(s.Budget > 0, core.Say("overview.spent_of").With("Cost", spent).WithMoney("Budget", s.Budget))
	lines.addIf(true, core.Say("overview.next_report").With("When", when(s.NextReport)))
	lines.addIf(s.Sandbox.Level != "", s.Sandbox.Level.Text())
	lines.addIf(s.Sandbox.Level == core.LevelFiles, core.Say("level.see_doctor"))
	lines.addIf(isLate, core.Say("overview.undelivered").Counting(s.Outbox-s.Held).With("When", when(s.OutboxSince)))
	lines.addIf(s.Held > 0, core.Say("overview.held").Counting(s.Held))
	lines.addIf(s.SetAside > 0, core.Say("overview.set_aside").Counting(s.SetAside))
	return lines
}

type figures []core.Phrase

func (f *figures) addIf(holds bool, line core.Phrase) {
	if holds {
		*f = append(*f, line)
	}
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
