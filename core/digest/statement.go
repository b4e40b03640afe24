package digest

import (
	"cmp"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// statementOf says how the latest of count chains ended, or where it stands.
func statementOf(latest runChain, count int) core.Phrase {
	run, status := latest.last(), latest.outcome.Status
	switch {
	case status == core.RunDone && count == 1 && latest.duration() >= time.Second:
		return core.Say("report.done_in").WithDuration("Took", rounded(latest.duration()))
	case status == core.RunDone:
		return core.Say("report.run_done").Counting(count)
	case status.IsLive():
		return core.Say("report.still_running").WithTime("When", cmp.Or(latest.runs[0].Started, run.Created))
	case status == core.RunQueued && run.Continues != 0:
		return because(core.Say("report.will_resume"), run.Reason)
	case run.IsBetweenSteps():
		return because(core.Say("report.between_steps"), run.Reason)
	case status == core.RunQueued:
		return because(core.Say("report.queued"), run.Reason)
	}
	when := endOf(run)
	if len(latest.runs) > 1 && run.Status == core.RunSkipped {
		when = endOf(latest.runs[len(latest.runs)-2])
	}
	statement := core.Say("report.run_"+string(status)).Counting(count).WithTime("When", when)
	switch {
	case run.Status != status:
		statement = core.Say("report.not_resumed").WithPhrase("What", statement)
	case status == core.RunLimited:
		return statement
	}
	return because(statement, run.Reason)
}

// reasonVar is the variable under which because nests a phrase that another part of Veglia made.
const reasonVar = "Why"

// because adds a reason to a statement, if there is one.
func because(what, why core.Phrase) core.Phrase {
	if why.IsZero() {
		return what
	}
	return core.Say("report.because").WithPhrase("What", what).WithPhrase(reasonVar, why)
}

// endOf is when a run ended or, if it never began, when it should have.
func endOf(run core.Run) time.Time {
	if run.Started.IsZero() {
		return cmp.Or(run.Slot, run.Ended, run.Created)
	}
	return cmp.Or(run.Ended, run.Started)
}

// rounded drops seconds where minutes will do.
func rounded(d time.Duration) time.Duration {
	if d < time.Minute {
		return d
	}
	return d.Round(time.Minute)
}

// causeRemarks says which of a line's runs were resumptions, retries or late starts, and why.
func causeRemarks(causes []core.Cause) (remarks []core.Phrase) {
	for _, cause := range causes {
		switch cause {
		case core.ByRestart, core.ByReset, core.ByFallback, core.ByRetry, core.ByShare, core.ByOwner, core.ByCatchUp,
			core.ByVerify, core.ByConflict, core.ByRerun, core.ByFailure, core.ByRenewal:
			remarks = append(remarks, core.Say("report.after_"+string(cause)))
		}
	}
	return remarks
}
