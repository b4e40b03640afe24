package chat

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func fillJobs(p *page) {
	var runButtons []core.Button
	for _, job := range take(p, 8, p.engine.Jobs) {
		p.Item(job.Name, scheduleOf(p.Sheet, job.Name))
		var next, last string
		if job.Paused {
			next = p.Say(core.Say("chat.job_paused"))
		} else if !job.Next.IsZero() {
			next = p.Say(core.Say("chat.job_next").With("When", p.When(job.Next)))
		}
		if run, found := p.Tx.Runs().Get(job.LastRun); found {
			last = cards.Mark(run.Status) + " " + p.StateOf(run) + " " + p.When(momentOf(run))
		}
		p.Detail(next, last)
		runButtons = append(runButtons, p.ButtonFor(job.Name, core.Press{Verb: pressRun, Target: job.Name}))
	}
	p.Rows(2, runButtons)
}

func scheduleOf(s *cards.Sheet, name string) string {
	switch job, found := s.Config.Job(name); {
	case !found:
		return ""
	case job.Schedule != nil:
		return s.Excerpt(job.Schedule.String(), 40)
	case job.Resident:
		return s.Say(core.Say("chat.job_on_mail"))
	case len(job.After) > 0:
		return s.Say(core.Say("chat.job_after").Counting(len(job.After)))
	}
	return s.Say(core.Say("chat.job_on_request"))
}

// momentOf is the one time that places a run in a list.
func momentOf(run core.Run) time.Time {
	return cmp.Or(run.Started, run.NotBefore, run.Slot, run.Created)
}

func fillRuns(p *page) {
	var viewButtons []core.Button
	for _, run := range take(p, 6, ranged(runsOf(p.Tx, p.job))) {
		runLine(p.Sheet, run)
		p.Detail(p.Excerpt(cmp.Or(p.Say(run.Reason), markdown.Gist(run.Summary)), 70))
		viewButtons = append(viewButtons, core.Button{
			Label: "#" + run.ID.String(), Press: core.Press{Verb: pressView, Target: run.ID.String()},
		})
	}
	p.Rows(3, viewButtons)
}

func runLine(s *cards.Sheet, run core.Run) {
	s.Item(cards.Mark(run.Status)+" #"+run.ID.String()+" "+s.Excerpt(s.NameOf(run), 60),
		s.StateOf(run), s.When(momentOf(run)), s.Figures(run))
}

func fillDiary(p *page) {
	for _, line := range take(p, 10, p.engine.Diary) {
		p.Item(p.Date(line.At), p.Excerpt(p.Say(line.Text), 130))
	}
}

// fillCost gives each day's total and its dearest jobs, or one job's cost on each day.
func fillCost(p *page) {
	for _, day := range take(p, 5, p.engine.Costs) {
		total := day.Total
		if p.job != "" {
			total = core.Spending{}
			if at := slices.IndexFunc(day.Jobs, func(job core.Spending) bool { return job.Job == p.job }); at >= 0 {
				total = day.Jobs[at]
			}
		}
		noon, _ := time.ParseInLocation(time.DateTime, string(day.Total.Day)+" 12:00:00", p.Preferences.Zone)
		p.Item(p.Date(noon), p.Cost(total.Cost), p.Say(core.Say("chat.run_count").Counting(total.Runs)))
		if p.job == "" {
			dearest(p.Sheet, day.Jobs)
		}
	}
}

func dearest(s *cards.Sheet, jobs []core.Spending) {
	const shown = 4
	slices.SortStableFunc(jobs, func(a, b core.Spending) int { return cmp.Compare(b.Cost.Dollars, a.Cost.Dollars) })
	var rest core.Cost
	for i, job := range jobs {
		if i < shown {
			s.Detail(s.Excerpt(s.NameOf(core.Run{Job: job.Job}), 24), s.Cost(job.Cost))
		} else {
			rest = rest.Plus(job.Cost)
		}
	}
	if others := len(jobs) - shown; others > 0 {
		s.Detail(s.Say(core.Say("chat.other_jobs").Counting(others)), s.Cost(rest))
	}
}
