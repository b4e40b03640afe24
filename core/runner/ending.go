package runner

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// ending says how a run ends. It is also an error, so that any check before the agent starts can return one.
type ending core.Ending

func (e *ending) Error() string { return string(e.Status) + ": " + e.Reason.Error() }

func failed(reason core.Phrase) *ending { return failedWith(core.FailedOther, reason) }

func failedWith(kind core.FailureKind, reason core.Phrase) *ending {
	return &ending{Status: core.RunFailed, Failure: kind, Reason: reason}
}

func interrupted() *ending {
	return &ending{Status: core.RunInterrupted, Reason: core.Say("runner.interrupted")}
}

// endingOf turns a plugin's result, or the error that came in its place, into an ending.
func endingOf(result core.WorkResult, err error, secrets secrets) *ending {
	if decided, ok := errors.AsType[*ending](err); ok {
		return decided
	}
	if explained, ok := errors.AsType[core.Phrase](err); ok {
		return failed(secrets.shorten(explained))
	}
	if err != nil {
		return failed(core.Say("runner.plugin_broke").With("Error", secrets.clip(err.Error(), maxDetail)))
	}
	if result.Failure == "" {
		return &ending{Status: core.RunDone}
	}
	reason := failureReason(result.Failure, secrets.clip(strings.TrimSpace(result.Detail), maxDetail))
	end := &ending{Status: core.RunFailed, Failure: result.Failure, Reason: reason}
	if result.Failure == core.FailedUsageLimit {
		end.Status, end.ResetsAt, end.LimitsModel = core.RunLimited, result.ResetsAt, result.LimitsModel
	}
	return end
}

// phraseOf words an error for the owner. One that is an ending gives its reason.
func (r *run) phraseOf(err error) core.Phrase {
	if decided, ok := errors.AsType[*ending](err); ok {
		return decided.Reason
	}
	return r.secrets.shorten(config.PhraseOf(err))
}

// failureReason says why a run failed. It is shown after the run's status, so it does not say that the run failed.
func failureReason(kind core.FailureKind, detail string) core.Phrase {
	switch kind {
	case core.FailedUsageLimit, core.FailedLogin, core.FailedCredit, core.FailedProvider,
		core.FailedBudget, core.FailedSession, core.FailedConversation:
		return withDetail(core.Say("runner.failure_"+string(kind)), detail)
	}
	if detail == "" {
		return core.Say("runner.failure_unexplained")
	}
	return core.Say("runner.failure_quoted").With("Detail", detail)
}

// finish gathers the facts of a run whose processes are gone, and sends its last update.
func (r *run) finish(result core.WorkResult) {
	r.endChildren()
	// A verification for a push ends with the run, but may still be ending its processes.
	r.verifying.Lock()
	defer r.verifying.Unlock()
	end := core.Ending(*r.outcome())
	last, actions := r.progress.stop(), r.actions.summary()
	end.Session, end.Cost = last.Session, last.Cost
	end.RanCommands = len(r.assignment.Commands) > 0
	end.Summary = r.summaryOf(result, actions)
	end.Breach, end.PassedCondition = r.breached.Load(), r.passedCondition.Load()
	end.Acted, end.Done, end.CommandsDone = actions.acted, actions.done, max(actions.commands-1, 0)
	notes, unsaved := r.finalNotes()
	if unsaved {
		end.Notes = new(withTexts(notes, r.forOwner))
	}
	if r.copy != nil {
		r.keepCopy(&end)
		r.deliverNotes(end.Revision)
	} else {
		end.Git = r.gitFacts()
	}
	if end.Status == core.RunDone && !end.RanCommands {
		r.checkOutcome(&end, actions, notes)
	}
	if err := r.scratch.remove(); err != nil {
		r.troubles.addAlways(core.Say("runner.scratch_left").Because(err))
	}

	r.logUnheard()
	r.log.entry("end", strings.TrimSpace(string(end.Status)+" "+english.Say(end.Reason)))
	r.closeLog()
	end.Troubles = r.troubles.list()
	r.updates.send(core.Update{End: &end})
	close(r.finished)
}

func (r *run) closeLog() {
	if err := r.log.close(); err != nil {
		r.troubles.addAlways(core.Say("runner.no_log").Because(err))
	}
}
