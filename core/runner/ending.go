package runner

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// ending says how a run ends. It is also an error, so that any check before the agent starts can return one.
type ending core.Ending

func (e *ending) Error() string { return string(e.Status) + ": " + e.Reason.Error() }

func failed(reason core.Phrase) *ending {
	return &ending{Status: core.RunFailed, Failure: core.FailedOther, Reason: reason}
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
	end := &ending{Status: core.RunFailed, Failure: result.Failure, Reason: failureReason(result.Failure)}
	if detail := secrets.clip(strings.TrimSpace(result.Detail), maxDetail); detail != "" {
		end.Reason = core.Say("runner.with_detail").WithPhrase("Reason", end.Reason).With("Detail", detail)
	}
	if result.Failure == core.FailedUsageLimit {
		end.Status, end.ResetsAt = core.RunLimited, result.ResetsAt
	}
	return end
}

func failureReason(kind core.FailureKind) core.Phrase {
	switch kind {
	case core.FailedUsageLimit, core.FailedLogin, core.FailedCredit, core.FailedProvider,
		core.FailedBudget, core.FailedSession:
		return core.Say("runner.failure_" + string(kind))
	default:
		return core.Say("runner.failure_other")
	}
}

// finish gathers the facts of a run whose processes are gone, and sends its last update.
func (r *run) finish(result core.WorkResult) {
	end := core.Ending(*r.outcome())
	last := r.progress.stop()
	end.Session, end.Cost = last.Session, last.Cost
	end.Summary = r.secrets.clip(strings.TrimSpace(result.Summary), maxSummary)
	end.RanCommands = len(r.assignment.Commands) > 0
	end.Breach = r.breached.Load()
	end.Acted, end.Done = r.actions.summary()
	end.Notes, end.Git = r.notesWrittenByAgent(), r.gitFacts()
	r.scratch.remove()

	r.log.entry("end", strings.TrimSpace(string(end.Status)+" "+english.Say(end.Reason)))
	r.log.close()
	r.updates.send(core.Update{End: &end})
}
