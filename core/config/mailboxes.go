package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/veglia-bot/veglia/core"
)

// MistypedMailbox gives the job, or the owner, of which a name is very likely a misspelling, or else "". It is
// stricter than Suggest, because a mailbox for a reader outside Veglia may have any name.
func (c *Config) MistypedMailbox(name string) string {
	const shortest, shortestWithTwoSlips = 4, 7
	near := Suggest(name, append(c.JobNames(), core.OwnerMailbox))
	typed, meant := []rune(core.FoldName(name)), []rune(core.FoldName(near))
	if len(meant) < shortest || DifferOnlyInDigits(name, near) {
		return ""
	}
	distance := levenshtein.ComputeDistance(string(typed), string(meant))
	slices.Sort(typed)
	slices.Sort(meant)
	// Two letters that change places are two edits, and one slip.
	if distance == 1 || distance == 2 && (len(meant) >= shortestWithTwoSlips || slices.Equal(typed, meant)) {
		return near
	}
	return ""
}

// DifferOnlyInDigits reports whether two names are the same, or of one series such as desk1 and desk2.
func DifferOnlyInDigits(a, b string) bool {
	stem := func(name string) string {
		return strings.TrimRightFunc(name, func(r rune) bool { return unicode.IsDigit(r) || r == '-' || r == '_' })
	}
	return core.SameName(stem(a), stem(b))
}

// checkMailTo warns of each name in a mail_to list that looks mistyped. That is no error, since the name may belong
// to a reader outside Veglia.
func (l *loader) checkMailTo(list value, names []string) {
	for _, name := range names {
		if _, isJob := l.config.Job(name); isJob {
			continue
		}
		if meant := l.config.MistypedMailbox(name); meant != "" {
			warning := DidYouMean(core.Say("config.outside_mailbox").With("Name", quotable(name)), meant)
			l.config.Warnings = append(l.config.Warnings, list.problem(warning))
		}
	}
}
