package squad

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// Continue resumes, for the owner, a conversation that was cut short and not resumed by itself.
func Continue(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	run = latest(tx, run)
	if !run.CanContinue() {
		return core.Run{}, core.Say("error.cannot_continue")
	}
	if wasReplaced(tx.Tx, run) {
		return core.Run{}, core.Say("error.replaced").With("Job", run.Job)
	}
	next, err := byOwner(tx, by, run)
	if err != nil {
		return core.Run{}, err
	}
	return link(tx, run, next), nil
}

// wasReplaced reports whether the job has started afresh since a run, which is then out of date.
func wasReplaced(tx *core.Tx, run core.Run) bool {
	for later := range tx.Runs().NewestIn(core.RunsOfJob(run.Job)) {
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
func AllowAndContinue(tx *txn.Tx, by core.Actor, request core.Request) (core.Run, error) {
	if request.IsOpen() {
		return core.Run{}, core.Say("error.still_open")
	}
	if !request.CanContinue() {
		return core.Run{}, core.Say("error.cannot_continue")
	}
	asker, err := tx.Run(request.Run)
	if err != nil {
		return core.Run{}, err
	}
	if ancestors := Ancestors(tx, asker); len(ancestors) > 0 {
		asker = ancestors[len(ancestors)-1]
	}
	run := latest(tx, asker)
	next, err := byOwner(tx, by, run)
	if err != nil {
		return core.Run{}, err
	}
	next.Params.Allowed = request.ID
	if definition.RunsCommands(tx, run) {
		position, found := refusedCommand(tx, run, request)
		if !found {
			return core.Run{}, core.Say("error.command_changed")
		}
		next.Params.FirstCommand = position
	} else if run.Session == "" {
		return core.Run{}, core.Say("error.no_conversation")
	}
	if run.Status.HasEnded() {
		next = link(tx, run, next)
	} else {
		// Admission holds the new run until the one that has the conversation has ended.
		next = tx.AddRun(next)
	}
	request.ContinuedBy = next.ID
	tx.Requests().Put(request)
	return next, nil
}

func byOwner(tx *txn.Tx, by core.Actor, run core.Run) (core.Run, error) {
	job, err := definition.Of(tx, run)
	if err != nil {
		return run, err
	}
	next := continuation(tx, run, core.ByOwner)
	next.Origin, next.NotAfter = by.Chat, windowEnd(job, tx.Now)
	next.Resumptions, next.Retries, next.Params.Allowed = 0, 0, ""
	if run.Acted && run.Session != "" {
		next.Params.Done = withDone(next.Params.Done, nil)
	}
	return next, checkMayBegin(tx, job)
}

// refusedCommand finds the position of the command at which a shell run stopped. A line that is in
// the list twice is told apart by how often the run had asked about it. A command that the owner has since taken out
// of the job is not found.
func refusedCommand(tx *txn.Tx, run core.Run, request core.Request) (int, bool) {
	line := request.Action.Command
	if request.Action.Connection != nil {
		line = request.Action.Connection.WantedBy
	}
	job, err := definition.InForce(tx, run)
	if err != nil || wasTakenOut(tx, run, job, line) {
		return 0, false
	}
	if request.Action.Connection != nil {
		// Only the first command to want a host makes a request.
		commands := job.Steps[run.Step].Commands
		first := min(run.Params.FirstCommand, len(commands))
		at := slices.IndexFunc(commands[first:], func(command core.ShellCommand) bool { return command.Line == line })
		return first + at, at >= 0
	}
	asked := slices.DeleteFunc(tx.RequestsByAge(core.RequestsOfRun(run.ID)), func(other core.Request) bool {
		return other.Action.Command != request.Action.Command || other.Action.Listed != request.Action.Listed
	})
	times := len(asked)
	// A command that "Allow and continue" let through ran without a request.
	before, found := tx.Requests().Get(run.Params.Allowed)
	if found && !before.Serious && before.Action.SameAs(request.Action) {
		times++
	}
	for position, command := range job.Steps[run.Step].Commands {
		matches := command.Line == request.Action.Command && command.Ask == (request.Action.Listed == core.ListedAsk)
		if matches && position >= run.Params.FirstCommand {
			times--
			if times == 0 {
				return position, true
			}
		}
	}
	return 0, false
}

func wasTakenOut(tx *txn.Tx, run core.Run, kept *core.Job, line string) bool {
	current, _ := definition.Current(tx, run, kept)
	return current != nil && !slices.ContainsFunc(current.Steps, func(step core.Step) bool {
		return slices.ContainsFunc(step.Commands, func(command core.ShellCommand) bool { return command.Line == line })
	})
}
