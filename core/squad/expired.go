package squad

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	// maxLateAnswers bounds the requests whose answers one brief has.
	maxLateAnswers = 20
	// nextTapWait is how long a resumption stays queued after a tap, if its run has more expired requests.
	nextTapWait = 10 * time.Second
)

// AllowAndContinue resumes the run whose requests expired, with each of those actions allowed once. They join a
// resumption that is still queued. For a child's request it resumes the run that led the squad, since a child cannot
// work alone. After an error the transaction must not commit.
func AllowAndContinue(tx *txn.Tx, by core.Actor, requests []core.Request) (next core.Run, err error) {
	for _, request := range requests {
		if tx.IsFull() {
			return next, core.Say("refusals.too_large")
		}
		earlier := next.ID
		if next, err = allowLate(tx, by, request); err != nil {
			return next, err
		}
		if earlier != 0 && next.ID != earlier {
			return next, core.Say("refusals.other_run").With("ID", string(request.ID))
		}
	}
	return next, nil
}

func allowLate(tx *txn.Tx, by core.Actor, request core.Request) (core.Run, error) {
	switch {
	case request.IsOpen():
		return core.Run{}, core.Say("error.still_open")
	case request.CanAnswerLate():
		return core.Run{}, core.Say("refusals.is_question").With("ID", string(request.ID))
	case !request.CanContinue():
		return core.Run{}, core.Say("error.cannot_continue")
	}
	run, next, err := resumptionFor(tx, by, request)
	if err != nil {
		return next, err
	}
	if len(next.Params.Allowed) == core.MaxAllowedLate {
		return next, core.Say("refusals.too_many").Counting(core.MaxAllowedLate)
	}
	if definition.RunsCommands(tx, run) {
		position, found := refusedCommand(tx, run, request)
		if !found {
			return next, core.Say("error.command_changed")
		}
		if next.ID == 0 || position < next.Params.FirstCommand {
			next.Params.FirstCommand = position
		}
	} else if run.Session == "" {
		return next, core.Say("error.no_conversation")
	}
	next.Params.Allowed = append(next.Params.Allowed, request.ID)
	next, _ = queueFor(tx, by, request, run, next)
	return next, nil
}

// PassOnAnswers resumes the conversation that asked a request's questions, which the owner has answered late. If that
// cannot be, it leaves the answers for the job's next brief. The request that it returns says which.
func PassOnAnswers(tx *txn.Tx, by core.Actor, request core.Request) (core.Request, error) {
	run, next, err := resumptionFor(tx, by, request)
	switch {
	case tx.Pause().Get().Covers(request.Job):
		request.NotResumed = core.Say("refusals.job_paused")
	case err != nil || run.Session == "":
		request.NotResumed = core.Say("refusals.conversation_gone")
	case next.ID == 0 && wasReplaced(tx.Tx, run):
		request.NotResumed = core.Say("refusals.ran_again")
	default:
		_, request = queueFor(tx, by, request, run, next)
		return request, nil
	}
	if _, found := tx.Config.Job(request.Job); !found {
		return request, core.Say("refusals.job_gone").With("Job", request.Job)
	}
	tx.Requests().Put(request)
	return request, nil
}

// resumptionFor gives the run whose work an expired request belongs to, and the run that takes it up for the owner.
// That is the one already queued, or else a new one, which has no ID.
func resumptionFor(tx *txn.Tx, by core.Actor, request core.Request) (run, next core.Run, err error) {
	if run, err = tx.Run(request.Run); err != nil {
		return run, next, err
	}
	if ancestors := Ancestors(tx, run); len(ancestors) > 0 {
		run = ancestors[len(ancestors)-1]
	}
	run = latest(tx, run)
	for queued := range tx.Runs().In(core.UnfinishedRunsOfJob(run.Job)) {
		isOfRun := queued.Squad == run.Squad && queued.Step == run.Step
		if isOfRun && queued.Status == core.RunQueued && queued.Cause == core.ByOwner {
			run, err = tx.Run(queued.Continues)
			return run, queued, err
		}
	}
	next, err = byOwner(tx, by, run)
	return run, next, err
}

// queueFor stores the resumption of a run, and ties a request to it. In a chat each request has its own button, so the
// resumption leaves time for the next tap.
func queueFor(tx *txn.Tx, by core.Actor, request core.Request, run, next core.Run) (core.Run, core.Request) {
	switch {
	case next.ID != 0:
	case run.Status.HasEnded():
		next = link(tx, run, next)
	default:
		// Admission holds the new run until the one that has the conversation has ended.
		next = tx.AddRun(next)
	}
	request.ContinuedBy = next.ID
	tx.Requests().Put(request)
	tx.Outbox.Refresh(tx.Tx, core.RequestSubject(request.ID))

	next.NotBefore, next.Reason = time.Time{}, core.Phrase{}
	if !by.Chat.IsZero() && hasMoreExpired(tx, request.Run) {
		next.NotBefore, next.Reason = tx.Now.Add(nextTapWait), core.Say("refusals.waits_for_more")
	}
	tx.SaveRun(next)
	return next, request
}

func hasMoreExpired(tx *txn.Tx, run core.RunID) bool {
	for request := range tx.Requests().In(core.RequestsOfRun(run)) {
		if request.CanContinue() || request.CanAnswerLate() {
			return true
		}
	}
	return false
}

// allowedLate gives the expired requests that a run was resumed for.
func allowedLate(tx *txn.Tx, run core.Run) (requests []core.Request) {
	for _, id := range run.Params.Allowed {
		if request, found := tx.Requests().Get(id); found {
			requests = append(requests, request)
		}
	}
	return requests
}

// lateAnswers gives the answers that a run was resumed for, and those given since an instant. So an answer whose
// resumption failed, or never started, still reaches the job. One whose resumption ended well is not told again.
func lateAnswers(tx *txn.Tx, run core.Run, since time.Time) (answers []core.LateAnswer) {
	chain := memory.WithPredecessors(tx, run)
	requests := slices.DeleteFunc(tx.RequestsByAge(core.LateAnswersOfJob(run.Job)), func(request core.Request) bool {
		resumption, wasResumed := tx.Runs().Get(request.ContinuedBy)
		if wasResumed && hasDoneRun(tx, resumption) {
			return true
		}
		isResumption := func(self core.Run) bool { return self.ID == request.ContinuedBy }
		return request.AnsweredLate.Before(since) && !slices.ContainsFunc(chain, isResumption)
	})
	for _, request := range requests[max(len(requests)-maxLateAnswers, 0):] {
		for i, question := range request.Action.Questions {
			answers = append(answers,
				core.LateAnswer{Asked: request.Opened, Question: question.Text, Answer: request.Choices[i]})
		}
	}
	return answers
}

// hasDoneRun reports whether a run, or one that continues it, has ended well.
func hasDoneRun(tx *txn.Tx, run core.Run) bool {
	for found := true; found; run, found = tx.Runs().Get(run.ContinuedBy) {
		if run.Status == core.RunDone {
			return true
		}
	}
	return false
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
	for _, before := range allowedLate(tx, run) {
		if !before.Serious && before.Action.SameAs(request.Action) {
			times++
		}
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
