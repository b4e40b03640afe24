package chat

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// isBrake reports whether an input pauses or resumes, in any of the ways there are.
func isBrake(input core.Input) bool {
	if press := input.Press; press != nil {
		return press.Verb == core.PressResume || press.Verb == pressSet && press.Target == pauseSetting
	}
	setting, _ := firstWord(input.Text)
	return slices.Contains([]string{"pause", "resume", "stopall"}, input.Command) ||
		input.Command == "settings" && strings.EqualFold(setting, pauseSetting)
}

func (t *turn) pause() error {
	job, err := t.optionalJob()
	if err == nil {
		err = t.Engine.Pause(t.by, job)
	}
	if err != nil {
		return err
	}
	paused := core.Say("chat.paused")
	if job != "" {
		paused = core.Say("chat.paused_job").With("Job", job)
	}
	return t.say(paused, core.Press{Verb: core.PressResume, Target: job})
}

func (t *turn) resume() error {
	job, err := t.optionalJob()
	if err != nil && t.isPaused(t.argument()) {
		// The job has left the config, and its pause has not.
		job, err = t.argument(), nil
	}
	if err == nil {
		err = t.Engine.Resume(t.by, job)
	}
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		if job == "" {
			s.Line(core.Say("chat.resumed"))
		} else {
			s.Line(core.Say("chat.resumed_job").With("Job", job))
		}
		drawPause(s)
		offerResume(s)
	})
}

func (t *turn) isPaused(job string) bool {
	pause, _ := core.Read(t.Store, func(tx *core.Tx) core.Pause { return tx.Pause().Get() })
	return slices.Contains(pause.Jobs, job)
}

// drawPause says what is paused, if anything.
func drawPause(s *cards.Sheet) {
	pause := s.Tx.Pause().Get()
	if pause.All {
		s.Item(s.Say(core.Say("chat.paused_since").With("When", s.When(pause.Since))))
	}
	if len(pause.Jobs) > 0 {
		s.Line(core.Say("chat.paused_jobs").With("Jobs", literal.Line(strings.Join(pause.Jobs, ", "), 300)))
	}
}

func offerResume(s *cards.Sheet) {
	const most = 3
	pause := s.Tx.Pause().Get()
	if pause.All {
		s.Row(s.Button(core.Press{Verb: core.PressResume}))
		return
	}
	var row []core.Button
	for _, job := range pause.Jobs[:min(len(pause.Jobs), most)] {
		row = append(row, s.ButtonFor(job, core.Press{Verb: core.PressResume, Target: job}))
	}
	s.Row(row...)
}

func (t *turn) stopAll() error {
	stopping, unsaved := t.Engine.StopAll(t.by)
	err := t.awaitStop(stopping, func(s *cards.Sheet, runs int) {
		if runs == 0 {
			s.Line(core.Say("chat.stopped_nothing"))
		} else {
			s.Line(core.Say("chat.stopped_all").Counting(runs))
		}
	})
	if unsaved != nil {
		return core.Say("control.pause_unsaved").WithPhrase("Cause", config.PhraseOf(unsaved))
	}
	return err
}

// stop takes a run, a job, or nothing when only one squad is at work.
func (t *turn) stop() error {
	var leaders []core.Run
	run, found, err := t.namedRun(func(tx *core.Tx, job string) (core.Run, bool) {
		leaders = t.leadersAtWork(tx, job)
		if len(leaders) != 1 {
			return core.Run{}, false
		}
		return leaders[0], true
	})
	switch {
	case err != nil:
		return err
	case !found && len(leaders) == 0:
		return core.Say("chat.nothing_running")
	case !found:
		return t.write(func(s *cards.Sheet) { whichToStop(s, leaders) })
	}
	stopping, err := t.Engine.Stop(t.by, run.ID)
	if err != nil {
		return err
	}
	return t.awaitStop(stopping, func(s *cards.Sheet, _ int) {
		s.Line(core.Say("chat.stopped").With("Job", s.NameOf(run)).With("Run", run.ID.String()))
	})
}

// leadersAtWork lists the runs that lead a squad now: those of one job, or of all.
func (t *turn) leadersAtWork(tx *core.Tx, job string) []core.Run {
	now := t.Clock.Now()
	runs := slices.AppendSeq(slices.Collect(tx.Runs().In(core.LiveRuns)), tx.Runs().In(core.QueuedRuns))
	return slices.DeleteFunc(runs, func(run core.Run) bool {
		return run.Parent != 0 || run.Job == "" || job != "" && run.Job != job || run.IsForLater(now)
	})
}

func whichToStop(s *cards.Sheet, runs []core.Run) {
	const perRow = 2
	s.Line(core.Say("chat.which_to_stop"))
	var all []core.Button
	for _, run := range runs[:min(len(runs), cards.MaxRows*perRow)] {
		runLine(s, run)
		all = append(all, s.ButtonFor("#"+run.ID.String()+" "+run.Job, core.Press{Verb: core.PressStop, Target: run.ID.String()}))
	}
	s.Rows(perRow, all)
}

// awaitStop says "stopped" only once the processes are gone, and else where some may be left.
func (t *turn) awaitStop(stopping engine.Stopping, confirm func(s *cards.Sheet, runs int)) error {
	t.stepAside()
	stopped := stopping.Wait(t.ctx)
	return t.write(func(s *cards.Sheet) {
		if len(stopped.Unconfirmed) > 0 {
			s.Line(core.Say("chat.stop_unconfirmed").With("Hosts", strings.Join(stopped.Unconfirmed, ", ")))
		} else {
			confirm(s, stopped.Runs)
		}
		if t.Command == "stopall" && s.Tx.Pause().Get().All {
			s.Line(core.Say("chat.stays_paused"))
			offerResume(s)
		}
	})
}
