package landing

import (
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// wordJoiner cannot be seen, and keeps a forge from recognising the word that it is in.
const wordJoiner = "\u2060"

var (
	closingKeyword = core.LazyRegexp(`(?i)\b(cl|f|re)((?:os(?:e[sd]?|ing)|ix(?:e[sd]|ing)?|solv(?:e[sd]?|ing)|` +
		`open(?:s|ed)?)\b[\s:]*(?:\S*[#!]\d|gh-\d|https?://))`)
	mention   = core.LazyRegexp(`\B@\b`)
	backticks = core.LazyRegexp("`+")
)

// inert keeps a text from closing an issue. A fence is not enough, since a forge may copy the text to a commit.
func inert(text string) string {
	return closingKeyword().ReplaceAllString(text, "${1}"+wordJoiner+"${2}")
}

// plainTitle is one line that closes no issue and notifies nobody.
func plainTitle(title string) string {
	const longest = 200
	subject, _, _ := strings.Cut(title, "\n")
	return mention().ReplaceAllString(inert(literal.Line(subject, longest)), "@"+wordJoiner)
}

// fenced is a block of Markdown that shows a text as it is, and that the text cannot end.
func fenced(text string) string {
	// The forge would cut a longer description, and with it the closing fence.
	const longest = 15_000
	text, fence := inert(literal.Clip(literal.Prose(strings.TrimSpace(text)), longest)), "```"
	for _, run := range backticks().FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + text + "\n" + fence + "\n\n"
}

// description is the body of a pull request. It is in English, as git's own messages are.
func description(order core.ChangeOrder, verification *core.Verification) string {
	var body strings.Builder
	if strings.TrimSpace(order.Notes) != "" {
		body.WriteString("### The agent's notes\n\n" + fenced(order.Notes))
	}
	body.WriteString("### Verification\n\n")
	if verification != nil && verification.Passed {
		body.WriteString("This command passed on the branch's last commit:\n\n" + fenced(verification.Command))
	} else {
		body.WriteString("Not verified: the job has no `verify` command.\n\n")
	}
	job := notInBranchName().ReplaceAllString(order.Job.Job, "-")
	fmt.Fprintf(&body, "Opened by Veglia for change %s of the job `%s`.\n", order.Change, job)
	return body.String()
}
