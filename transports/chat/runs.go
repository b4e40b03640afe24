package chat

import (
	"iter"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// job finds a job's name as a phone's keyboard types it, in any case, or suggests the nearest.
func (t *turn) job(typed string) (string, error) {
	current := t.Live.Current()
	if _, found := current.Job(typed); found {
		return typed, nil
	}
	names := jobNames(current)
	if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) }); at >= 0 {
		return names[at], nil
	}
	if meant := config.Suggest(typed, names); meant != "" {
		return "", core.Say("chat.job_meant").With("Typed", literal.Line(typed, 60)).With("Meant", meant)
	}
	return "", core.Say("chat.job_unknown").With("Typed", literal.Line(typed, 60))
}

// optionalJob is the job that the argument names. No argument, or the word "all", gives "".
func (t *turn) optionalJob() (string, error) {
	job, err := t.job(t.argument())
	if err != nil && (t.argument() == "" || t.Press == nil && strings.EqualFold(t.argument(), "all")) {
		return "", nil
	}
	return job, err
}

func jobNames(current *config.Config) []string {
	names := make([]string, len(current.Jobs))
	for i, job := range current.Jobs {
		names[i] = job.Name
	}
	return names
}

// jobButtons offers the first jobs, each as the target of a press.
func jobButtons(s *cards.Sheet, jobs []string, press core.Press) {
	const perRow = 3
	var all []core.Button
	for _, press.Target = range jobs[:min(len(jobs), cards.MaxRows*perRow)] {
		all = append(all, core.Button{Label: press.Target, Press: press})
	}
	s.Rows(perRow, all)
}

// namedRun is the run whose number is the argument, or else the one that pick chooses for the job
// of that name. No argument means any job.
func (t *turn) namedRun(pick func(tx *core.Tx, job string) (core.Run, bool)) (run core.Run, found bool, err error) {
	id, notNumber := core.ParseRunID(t.argument())
	job := ""
	if notNumber != nil {
		if job, err = t.optionalJob(); err != nil {
			return run, false, err
		}
	}
	err = t.Store.View(func(tx *core.Tx) error {
		if notNumber != nil {
			run, found = pick(tx, job)
		} else if run, found = tx.Runs().Get(id); !found {
			return core.Say("error.no_run").With("Run", id.String())
		}
		return nil
	})
	return run, found, err
}

func (t *turn) run() error {
	if t.argument() == "" {
		return listing(jobList)(t)
	}
	job, err := t.job(t.argument())
	if err != nil {
		return err
	}
	return t.runJob(job)
}

func (t *turn) runAgain() error {
	run, err := t.Engine.FindRun(numbered[core.RunID](t.Press.Target))
	if err != nil {
		return err
	}
	return t.runJob(run.Job)
}

func (t *turn) runJob(job string) error {
	launch, err := t.Engine.RunJob(t.by, job)
	return t.started(launch.Run, err)
}

func (t *turn) continueRun() error {
	return t.started(t.Engine.Continue(t.by, numbered[core.RunID](t.Press.Target)))
}

// started says that a run has begun, or what it waits for.
func (t *turn) started(run core.Run, err error) error {
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		run, _ = s.Tx.Runs().Get(run.ID)
		news := core.Say("chat.started")
		if run.Started.IsZero() && !run.Reason.IsZero() {
			news = core.Say("chat.not_started").With("Status", s.Status(run.Status)).WithPhrase("Why", run.Reason)
		}
		s.Line(news.With("Job", run.Job).With("Run", run.ID.String()))
		if !run.Status.HasEnded() {
			s.Row(s.Button(core.Press{Verb: core.PressStop, Target: run.ID.String()}))
		}
	})
}

// view shows one run. A reply to it continues the run's conversation.
func (t *turn) view() error {
	run, _, err := t.namedRun(lastStarted)
	if err != nil {
		return err
	}
	message, err := t.draw(func(s *cards.Sheet) { s.Run(run) })
	if err == nil {
		t.reply(core.Notice{Run: run.ID, Message: &message})
	}
	return err
}

// runsOf lists a job's runs, or with no job all runs, newest first.
func runsOf(tx *core.Tx, job string) iter.Seq[core.Run] {
	if job == "" {
		return tx.Runs().Newest()
	}
	return tx.Runs().NewestIn(core.RunsOfJob(job))
}

func lastStarted(tx *core.Tx, job string) (core.Run, bool) {
	for run := range runsOf(tx, job) {
		if !run.Started.IsZero() && run.Job != "" {
			return run, true
		}
	}
	return core.Run{}, false
}
