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

func stopTopic() topic {
	return topic{
		commands: []command{
			{"stop", (*interaction).stop, aRun},
			{"pause", (*interaction).pause, aJob},
			{"resume", (*interaction).resume, aJob},
			{"stopall", (*interaction).stopAll, nothing},
		},
		buttons: map[core.Verb]handler{
			core.PressStop:     (*interaction).stop,
			pressPause:         (*interaction).pause,
			core.PressResume:   (*interaction).resume,
			core.PressTryAgain: (*interaction).liftLimits,
		},
	}
}

// changesPause reports whether an input pauses or resumes, by a command, a button or a setting.
func changesPause(input core.Input) bool {
	commands := []string{"pause", "resume", "stopall"}
	if press := input.Press; press != nil {
		return press.Verb == core.PressResume || press.Verb == pressPause ||
			press.Verb == pressSet && press.Target == pauseSetting ||
			slices.Contains(commands, suggestedCommand(*press))
	}
	return slices.Contains(commands, input.Command) || beginsWith(input, "settings", pauseSetting)
}

// pauses reports whether an input pauses, by a command, a button or a setting.
func pauses(input core.Input) bool {
	if press := input.Press; press != nil {
		return press.Verb == pressPause ||
			press.Verb == pressSet && press.Target == pauseSetting && press.Detail == "on"
	}
	return input.Command == "pause" || input.Command == "stopall" || beginsWith(input, "settings", pauseSetting, "on")
}

// onlyRestricts reports whether all that an input can do is to stop work, or to take a right away.
func onlyRestricts(input core.Input) bool {
	if pauses(input) {
		return true
	}
	if press := input.Press; press != nil {
		restricting := []core.Verb{
			core.PressStop, core.PressDeny, core.PressNever, pressRevoke, pressRemoveOwner, pressEndLogin,
		}
		return slices.Contains(restricting, press.Verb) || press.Verb == core.PressDenyBecause && input.Form
	}
	return input.Command == "stop" || input.Command == "deny" ||
		beginsWith(input, "grants", "revoke") || beginsWith(input, "owners", "remove") ||
		beginsWith(input, "web", "end")
}

// beginsWith reports whether an input is a command with these first words, in any case.
func beginsWith(input core.Input, command string, words ...string) bool {
	typed := strings.Fields(input.Text)
	return input.Command == command && slices.EqualFunc(typed[:min(len(typed), len(words))], words, strings.EqualFold)
}

func (in *interaction) pause() error {
	changed, err := call(in, api.Pause, in.argument())
	if err != nil {
		return err
	}
	return in.say(changed.PausedText(), core.Press{Verb: core.PressResume, Target: changed.Job})
}

func (in *interaction) resume() error {
	changed, err := call(in, api.Resume, in.argument())
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.Line(changed.ResumedText())
		if changed.LiftedLimits {
			s.Line(core.Say("overview.limits_lifted"))
		}
		renderPause(s, changed.PauseState)
		offerResume(s, changed.PauseState)
	})
}

func (in *interaction) liftLimits() error {
	lifted, err := call(in, api.LiftLimits, api.None{})
	switch {
	case err != nil:
		return err
	case lifted:
		return in.confirm(core.Say("overview.limits_lifted"))
	}
	return in.confirm(core.Say("overview.no_limits"))
}

// renderPause says what is paused, if anything.
func renderPause(s *cards.Sheet, pause api.PauseState) {
	if pause.Paused {
		s.Item(s.Say(core.Say("chat.paused_since").With("When", s.When(cmp.Or(pause.PausedSince, s.Now)))))
	}
	if len(pause.PausedJobs) > 0 {
		s.Line(core.Say("chat.paused_jobs").With("Jobs", literal.Line(strings.Join(pause.PausedJobs, ", "), 300)))
	}
}

func offerResume(s *cards.Sheet, pause api.PauseState) {
	const most = 3
	if pause.Paused {
		s.Row(s.Button(core.Press{Verb: core.PressResume}))
		return
	}
	var row []core.Button
	for _, job := range pause.PausedJobs[:min(len(pause.PausedJobs), most)] {
		row = append(row, s.ButtonFor(job, core.Press{Verb: core.PressResume, Target: job}))
	}
	s.Row(row...)
}

// stopAll says what was stopped even when the pause could not be stored, and then gives that error.
func (in *interaction) stopAll() error {
	stopped, stopErr := call(in, api.StopAll, api.None{})
	pause, pauseErr := call(in, api.GetPause, api.None{})
	replyErr := in.write(func(s *cards.Sheet) {
		s.Line(stopped.AllText())
		if pause.Paused && stopErr == nil {
			s.Line(core.Say("chat.stays_paused"))
			offerResume(s, pause)
		}
	})
	return cmp.Or(stopErr, pauseErr, replyErr)
}

// stop takes a run, a job, or nothing when only one squad is at work.
func (in *interaction) stop() error {
	stopped, err := call(in, api.Stop, in.argument())
	if err != nil {
		return in.offerRuns(err, core.Say("chat.which_to_stop"), core.PressStop)
	}
	return in.write(func(s *cards.Sheet) {
		done := core.Say("chat.stopped").With("Job", s.NameOf(stopped.Run)).With("Run", stopped.Run.ID.String())
		s.Line(stopped.UnlessUnconfirmed(done))
	})
}
