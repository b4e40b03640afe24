package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// promptsShown is how many characters of its prompts a job's card has in all.
const promptsShown = 1200

// job shows all about a job. With no name it shows the only job, or else the list.
func (in *interaction) job() error {
	name := in.argument()
	if name == "" {
		jobs, err := call(in, api.ListJobs, api.Listing{Limit: 2})
		if err != nil {
			return err
		}
		if len(jobs) != 1 {
			return listing(jobCardList)(in)
		}
		name = jobs[0].Name
	}
	job, err := call(in, api.ShowJob, name)
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) { renderJob(s, job) })
}

func renderJob(s *cards.Sheet, job api.JobDetails) {
	s.Add(core.TextBlock(core.Heading, job.Name))
	s.Item(s.Say(core.Say("job.when")), s.Excerpt(job.When(s.Printer), 200), nextOf(s, job.Job))
	s.Item(s.Say(core.Say("key.dir")), s.Excerpt(job.Dir, 200), s.Excerpt(strings.Join(job.Hosts, ", "), 100))
	if job.Fault != "" {
		s.Add(core.TextBlock(core.Line, "⚠️ "+s.Excerpt(job.Fault, 400)))
	}
	for _, step := range job.Steps {
		s.Gap()
		renderStep(s, job.Name, step, max(promptsShown/len(job.Steps), 100))
	}
	s.Gap()
	for _, line := range job.Facts(s.Printer) {
		s.Add(core.TextBlock(core.Line, s.Excerpt(line, 400)))
	}
	s.Gap()
	renderNights(s, job.Nights)
	on := func(verb core.Verb) core.Button { return s.Button(core.Press{Verb: verb, Target: job.Name}) }
	pause := on(pressPause)
	if job.Paused {
		pause = on(core.PressResume)
	}
	s.Buttons = slices.Insert(s.Buttons[:min(len(s.Buttons), cards.MaxRows-1)], 0,
		[]core.Button{on(pressRun), pause, on(cards.PressEdit)})
}

// nextOf says that a job is paused, or else when it runs next, if it has a schedule.
func nextOf(s *cards.Sheet, job api.Job) string {
	switch {
	case job.Paused:
		return s.Say(core.Say("chat.job_paused"))
	case !job.Next.IsZero():
		return s.Say(core.Say("chat.job_next").With("When", s.When(job.Next)))
	}
	return ""
}

func renderStep(s *cards.Sheet, job string, step api.Step, promptLength int) {
	s.Item(cmp.Or(s.Excerpt(step.Name, 40), s.Say(core.Say("key.agent"))), step.Agent, s.Excerpt(step.Model, 60))
	work, kind, key := step.Prompt, core.Quote, "prompt"
	if len(step.Commands) > 0 {
		work, kind, key = strings.Join(step.Commands, "\n"), core.Preformatted, "run"
	}
	shown := literal.Shorten(work, promptLength)
	if work != "" {
		s.Add(core.TextBlock(kind, literal.Prose(shown)))
	}
	if shown != work {
		if step.Name != "" {
			key = "steps." + digits(step.Number) + "." + key
		}
		label := cards.Dotted(s.Say(core.Say("job.whole_text")), s.Excerpt(step.Name, 24))
		s.Row(core.Button{Label: label, Press: core.Press{Verb: cards.PressEdit, Target: job, Detail: key}})
	}
	for _, sentence := range append(step.Rules, step.Sandbox) {
		s.Add(core.TextBlock(core.Line, s.Excerpt(sentence, 1000)))
	}
}

func renderNights(s *cards.Sheet, nights []api.Night) {
	if len(nights) == 0 {
		s.Line(core.Say("job.no_nights"))
		return
	}
	var total core.Cost
	for _, night := range nights {
		total = total.Plus(night.Spent)
	}
	s.Item(s.Say(core.Say("job.nights")), s.Cost(total))
	for _, night := range nights {
		run, cost := night.Run, s.Cost(night.Spent)
		line := cards.Dotted(cards.MarkOf(run)+" #"+run.ID.String(), s.When(run.At), s.StateOf(run), cost)
		s.Add(core.TextBlock(core.Line, line))
	}
}
