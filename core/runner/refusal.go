package runner

import (
	"fmt"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// refusal is why an action is turned down, in words for the agent and for the owner.
type refusal struct {
	message string
	reason  core.Phrase
	// counts says that the refusal counts toward maxRefusals.
	counts bool
	// withdrawn says that nobody decided against the action: the agent gave it up, or the run is ending.
	withdrawn bool
	// call is the request whose answer this is, if there was one.
	call core.CallID
}

const (
	goOnWithout = "Go on without this action if you can, and do not try to reach the same effect another way. " +
		"If you cannot go on, stop, and say in your final message what you could not do and why."
	goOnUnanswered = "Go on with whatever does not depend on the answer, " +
		"and put the question in your final message for the owner."
)

func refusedByRule(reason core.Phrase) refusal {
	return refusal{
		message: "Refused: a rule forbids this action, so nobody was asked. The reason: " +
			strings.TrimSuffix(english.Say(reason), ".") + ". " + goOnWithout,
		reason: reason, counts: true,
	}
}

func withAdvice(evaluation core.Evaluation) refusal {
	return refusal{message: evaluation.Advice, reason: evaluation.Reason}
}

func notInSandbox(cause error) refusal {
	return refusal{message: "Not done: " + cause.Error() + ".", reason: core.Say("sandbox.not_admitted").Because(cause)}
}

func pushNotAlone() refusal {
	return refusal{
		message: "This was not run: the job's verify command must first pass on the commit that is pushed. " +
			"Run `git push` as a command of its own, after the rest.",
		reason: core.Say("runner.push_not_alone"),
	}
}

func notVerified(cause error) refusal {
	return refusal{message: "This was not run: " + cause.Error(), reason: core.Say("runner.push_not_verified")}
}

func tooLarge() refusal {
	return refusal{
		message: fmt.Sprintf("Refused: this action needs approval, but at over %d MiB "+
			"it is too large to show in full. Split it into smaller actions.", maxAction>>20),
		reason: core.Say("runner.too_large"),
	}
}

func noTools() refusal {
	return refusal{
		message: "Refused: this run has no tools. Answer in words.",
		reason:  core.Say("runner.no_tools"),
		counts:  true,
	}
}

func withdrawn() refusal {
	return refusal{
		message:   "Refused: the request was withdrawn, or the run is ending.",
		reason:    core.Say("runner.withdrawn"),
		withdrawn: true,
	}
}

func repeated(first refusal) refusal {
	first.message = "You have already asked for this in this run, and it is not asked again. " + first.message
	return first
}

func refusedByAnswer(answer core.RequestResult, action core.Action, brief core.Brief) refusal {
	next := goOnWithout
	if len(action.Questions) > 0 {
		next = goOnUnanswered
	}
	var why refusal
	switch {
	case answer.Outcome == core.Expired:
		why = refusal{message: expiredMessage(answer, brief), reason: core.Say("runner.no_answer")}
	case answer.Outcome != core.Denied:
		return withdrawn()
	case answer.ByParent:
		why = refusal{
			message: "Refused: a run above you in your squad said no.",
			reason:  core.Say("runner.parent_said_no"),
		}
	default:
		why = refusal{
			message: "Refused: the owner saw this request and said no.",
			reason:  core.Say("runner.owner_said_no"),
		}
	}
	why.message, why.counts, why.call = why.message+" "+next, true, answer.Call
	if answer.Note != "" {
		why.message += "\nThe reason given:\n" + quote(answer.Note)
		why.reason = withDetail(why.reason, answer.Note)
	}
	return why
}

func expiredMessage(answer core.RequestResult, brief core.Brief) string {
	if answer.Unattended || brief.ApprovalTimeout == 0 {
		return "Refused: this run is unattended, and nobody is there to answer in time. This is silence, not a no."
	}
	return "Refused: this run is unattended, and no answer came within " + durationInWords(brief.ApprovalTimeout) +
		". This is silence, not a no."
}

// durationInWords gives a length of time in the largest unit that divides it, such as "90 minutes".
func durationInWords(length time.Duration) string {
	count, unit := length.Seconds(), "second"
	switch {
	case length%time.Hour == 0:
		count, unit = length.Hours(), "hour"
	case length%time.Minute == 0:
		count, unit = length.Minutes(), "minute"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%g %s", count, unit)
}
