package squad

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scene"
)

// Continue resumes, for the owner, a conversation that was cut short and not resumed by itself.
func Continue(s *scene.Scene, by core.Actor, run core.Run) (core.Run, error) {
	if run = latest(s, run); !run.CanContinue() {
		return core.Run{}, core.Say("error.cannot_continue")
	}
	if wasReplaced(s, run) {
		return core.Run{}, core.Say("error.replaced").With("Job", run.Job)
	}
	next, err := byOwner(s, by, run)
	if err != nil {
		return core.Run{}, err
	}
	return link(s, run, next), nil
}

// wasReplaced reports whether the job has started afresh since a run, which is then out of date.
func wasReplaced(s *scene.Scene, run core.Run) bool {
	for later := range s.Runs().NewestIn(core.RunsOfJob(run.Job)) {
		if later.ID <= run.ID {
			break
		}
		if later.BeginsSquad() && !later.Attended && !later.Started.IsZero() {
			return !run.Attended
		}
	}
	return false
}

// AllowAndContinue resumes the run whose request expired, with that one action allowed. For a
// child's request it resumes the run that led the squad, since a child cannot work alone.
func AllowAndContinue(s *scene.Scene, by core.Actor, id core.RequestID) (core.Run, error) {
	request, found := s.Requests().Get(id)
	switch {
	case !found:
		return core.Run{}, core.Say("error.no_request").With("ID", string(id))
	case request.Outcome != core.Expired || request.ContinuedBy != 0:
		return core.Run{}, core.Say("error.cannot_continue")
	}
	asker, err := s.Run(request.Run)
	if err != nil {
		return core.Run{}, err
	}
	if ancestors := Ancestors(s, asker); len(ancestors) > 0 {
		asker = ancestors[len(ancestors)-1]
	}
	run := latest(s, asker)
	next, err := byOwner(s, by, run)
	if err != nil {
		return core.Run{}, err
	}
	next.Errand.Allowed = id
	if s.IsShell(run.Agent) {
		if next.Errand.FirstCommand, found = refusedCommand(s, run, request); !found {
			return core.Run{}, core.Say("error.command_changed")
		}
	} else if run.Session == "" {
		return core.Run{}, core.Say("error.no_conversation")
	}
	if run.Status.HasEnded() {
		next = link(s, run, next)
	} else {
		// The gate holds it until the conversation is free.
		next = s.AddRun(next)
	}
	request.ContinuedBy = next.ID
	s.Requests().Put(request)
	return next, nil
}

func byOwner(s *scene.Scene, by core.Actor, run core.Run) (core.Run, error) {
	job, err := jobOf(s, run)
	if err != nil {
		return run, err
	}
	next := continuation(s, run, core.ByOwner)
	next.Origin, next.NotAfter = by.Chat, windowEnd(job, s.Now)
	next.Resumptions, next.Retries, next.Errand.Allowed = 0, 0, ""
	return next, checkMayBegin(s, job)
}

// refusedCommand finds the position of the command at which a shell run stopped. A line that is in
// the list twice is told apart by how often the run had asked about it.
func refusedCommand(s *scene.Scene, run core.Run, request core.Request) (int, bool) {
	job, _ := jobOf(s, run)
	asked := slices.DeleteFunc(s.RequestsByAge(core.RequestsOfRun(run.ID)), func(other core.Request) bool {
		return other.Action.Command != request.Action.Command || other.Action.Step != request.Action.Step
	})
	times := len(asked)
	if before, found := s.Requests().Get(run.Errand.Allowed); found && !before.Serious && before.Action.SameAs(request.Action) {
		times++
	}
	for position, command := range job.Steps[run.Step].Commands {
		matches := command.Line == request.Action.Command && command.Ask == (request.Action.Step == core.AskStep)
		if matches && position >= run.Errand.FirstCommand {
			if times--; times == 0 {
				return position, true
			}
		}
	}
	return 0, false
}
