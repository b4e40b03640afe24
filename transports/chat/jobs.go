package chat

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func jobTopic() topic {
	return topic{
		commands: []command{
			{"jobs", listing(jobList), nothing}, {"job", (*interaction).job, aJob}, {"run", (*interaction).run, aJob},
		},
		buttons: map[core.Verb]handler{
			pressRun:           (*interaction).run,
			cards.PressTrial:   (*interaction).run,
			cards.PressJob:     (*interaction).job,
			core.PressRunAgain: (*interaction).runAgain,
			core.PressRerun:    (*interaction).rerun,
		},
	}
}

func fillJobs(p *page) {
	var all []core.Button
	for _, job := range pageItems(p, 8, api.ListJobs) {
		p.Item(job.Name, scheduleOf(p.Sheet, job))
		var last string
		if job.LastRun != 0 {
			last = cards.Mark(job.LastStatus) + " " + lastRunState(p, job) + " " + p.When(job.LastAt)
		}
		p.Detail(nextOf(p.Sheet, job), last)
		button := p.ButtonFor(job.Name, core.Press{Verb: pressRun, Target: job.Name})
		if p.list == jobCardList {
			button.Label, button.Press.Verb = literal.Line(job.Name, 24), cards.PressJob
		}
		all = append(all, button)
	}
	p.Rows(2, all)
}

// lastRunState is the status of a job's last run, in words. A job's record does not say whether an unfinished run is
// between two steps or is being stopped, so such a run is fetched.
func lastRunState(p *page, job api.Job) string {
	if !job.LastStatus.HasEnded() {
		if run, err := call(p.interaction, api.GetRun, job.LastRun.String()); err == nil {
			return p.StateOf(run)
		}
	}
	return p.Status(job.LastStatus)
}

func scheduleOf(s *cards.Sheet, job api.Job) string {
	switch {
	case job.Schedule != "":
		return s.Excerpt(job.Schedule, 40)
	case job.Mailbox:
		return s.Say(core.Say("chat.job_on_mail"))
	case len(job.After) > 0:
		return s.Say(core.Say("chat.job_after").Counting(len(job.After)))
	}
	return s.Say(core.Say("chat.job_on_request"))
}

func (in *interaction) run() error {
	if in.argument() == "" {
		return listing(jobList)(in)
	}
	return in.sayStarted(call(in, api.StartJob, in.argument()))
}

// runAgain starts a run's job or, if its team can go on from the step that failed, asks which is meant.
func (in *interaction) runAgain() error {
	run, err := call(in, api.GetRun, in.Press.Target)
	if err != nil {
		return err
	}
	if !run.CanRerun {
		return in.sayStarted(call(in, api.StartJob, run.Job))
	}
	return in.write(func(s *cards.Sheet) {
		s.Line(core.Say("changes.rerun_which").With("Step", s.NameOf(run)))
		s.Row(s.Button(core.Press{Verb: core.PressRerun, Target: run.ID.String()}))
		fromStart := core.Press{Verb: pressRun, Target: run.Job}
		s.Row(core.Button{Label: s.Say(core.Say("changes.from_the_start")), Press: fromStart})
	})
}

func (in *interaction) rerun() error { return in.sayStarted(call(in, api.Rerun, in.Press.Target)) }

// sayStarted says that a run has begun, or what it waits for.
func (in *interaction) sayStarted(queued api.Started, err error) error {
	if err != nil {
		return err
	}
	// By now the engine may have found a reason for it to wait.
	run, err := call(in, api.GetRun, queued.ID.String())
	if err != nil {
		return err
	}
	message, err := in.render(func(s *cards.Sheet) {
		phrase := core.Say("chat.started")
		if run.Started.IsZero() && run.Reason != "" {
			phrase = core.Say("chat.not_started").With("Status", s.Status(run.Status)).With("Why", run.Reason)
		}
		s.Line(phrase.With("Job", run.Job).With("Run", run.ID.String()))
		s.Row(s.LiveButtons(run, core.PressStop, core.PressTell, core.PressWatch)...)
	})
	if err == nil {
		in.reply(core.Notice{Message: &message, Run: run.ID, OfSquad: true})
	}
	return err
}
