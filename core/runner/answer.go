package runner

import (
	"slices"
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// nonAnswers are what agents' programs, and the code around them, put where the model said nothing.
var nonAnswers = []string{
	"no content", "no response", "no response requested", "no output", "no text", "empty", "empty response",
	"null", "nil", "undefined",
}

// isAnswer reports whether a last message says anything. An emoji does, and punctuation alone does not.
func isAnswer(message string) bool {
	return strings.ContainsFunc(message, isMeaningful) && !slices.Contains(nonAnswers, bareWords(message))
}

func isMeaningful(char rune) bool {
	return unicode.In(char, unicode.Letter, unicode.Number, unicode.So) && char != unicode.ReplacementChar
}

// answerOf gives the last message of a call of Agent.Work, which a plugin may have sent only as an event. It is empty
// if that says nothing.
func answerOf(result core.WorkResult, actions actionSummary) string {
	for _, message := range []string{result.Summary, actions.lastSaid} {
		if isAnswer(message) {
			return message
		}
	}
	return ""
}

// summaryOf gives the run's last message, or the end of its commands' output.
func (r *run) summaryOf(result core.WorkResult, actions actionSummary) string {
	summary := result.Summary
	if len(r.assignment.Commands) == 0 {
		summary = answerOf(result, actions)
	}
	summary = r.secrets.mask(r.forOwner(strings.TrimSpace(summary)))
	if len(summary) > maxSummary {
		r.troubles.addAlways(core.Say("runner.answer_cut").Counting(maxSummary >> 10))
	}
	return literal.Clip(summary, maxSummary)
}

// checkOutcome looks at an agent's run that ended without an error. One that left nothing at all has failed. Reads do
// not count, since nobody learns what they found.
func (r *run) checkOutcome(end *core.Ending, actions actionSummary, notes core.NoteParts) {
	refused, forbidden := r.requests.anyRefused()
	changedCopy := end.Revision != nil && (end.Git.CommitCount() > 0 || r.beginsChange() && !end.Revision.IsEmpty())
	switch {
	case end.Summary == "" && notes.IsEmpty() && actions.changes == 0 && !changedCopy && !r.tools.hadEffect():
		end.Status, end.Failure, end.Reason = core.RunFailed, core.FailedOther, core.Say("runner.no_result")
		if refused {
			end.Failure, end.Reason = core.FailedRefusal, core.Say("runner.no_result_refused")
		}
	case forbidden && actions.allowed == 0:
		// A request that was denied or expired needs no trouble: the owner has seen it, or finds it in the report.
		r.troubles.addAlways(core.Say("runner.all_refused"))
	}
}
