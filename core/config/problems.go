package config

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Problem is one thing to put right in the file. It holds no secret.
type Problem struct {
	File string
	// Line is zero when the problem is the whole file's.
	Line int
	// Key is the key whose value is wrong, if there is one.
	Key  string
	Text core.Phrase
	// MissingFolder marks the warning that a job's folder does not exist.
	MissingFolder bool
	// FailsWork marks a warning about a job that starts by itself, and that cannot work while the warning holds.
	FailsWork bool
}

// SaysTheSameAs reports whether two problems differ at most in their line, which an edit elsewhere moves.
func (p Problem) SaysTheSameAs(other Problem) bool {
	return p.Key == other.Key && p.Text.Error() == other.Text.Error()
}

// Phrase gives the place, the cause and the fix, as one line.
func (p Problem) Phrase() core.Phrase {
	place := p.File
	if p.Line > 0 {
		place += ":" + strconv.Itoa(p.Line)
	}
	if p.Key != "" {
		place += ": " + p.Key
	}
	return core.Say("config.problem").With("Place", place).WithPhrase("Text", p.Text)
}

// Invalid is the error of a file that cannot be used. It unwraps to a core.Phrase that lists the
// first problems, for a chat.
type Invalid struct {
	// Language is the file's, when that much could be read.
	Language string
	// Problems are in the order of their lines. There is at least one.
	Problems []Problem
}

// Error lists every problem on a line of its own.
func (e *Invalid) Error() string { return strings.Join(e.Lines(), "\n") }

// Lines gives every problem in the file's language.
func (e *Invalid) Lines() []string {
	printer := locales.For(core.Preferences{Language: e.Language})
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = printer.Say(problem.Phrase())
	}
	return lines
}

func (e *Invalid) Unwrap() error {
	const maxInChat = 10
	var lines []core.Phrase
	for _, problem := range e.Problems[:min(len(e.Problems), maxInChat)] {
		lines = append(lines, problem.Phrase())
	}
	if rest := len(e.Problems) - len(lines); rest > 0 {
		lines = append(lines, core.Say("config.more_problems").Counting(rest))
	}
	list := lines[0]
	for _, line := range lines[1:] {
		list = core.Say("config.lines").WithPhrase("First", list).WithPhrase("Next", line)
	}
	return list
}

// prepareProblems sorts problems by line, masks the secrets in them, and drops the repeats that a YAML
// alias causes.
func (c *Config) prepareProblems(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[string]bool{}
	return slices.DeleteFunc(problems, func(problem Problem) bool {
		c.maskPhrase(problem.Text)
		text := problem.Phrase().Error()
		repeat := seen[text]
		seen[text] = true
		return repeat
	})
}

func (c *Config) maskPhrase(phrase core.Phrase) {
	for i, v := range phrase.Vars {
		// Case is ignored, because some parsers quote their input in lower case.
		if slices.ContainsFunc(c.Secrets, func(secret string) bool {
			return strings.Contains(strings.ToLower(v.Text), strings.ToLower(secret))
		}) {
			phrase.Vars[i].Text = Masked
		}
		if v.Phrase != nil {
			c.maskPhrase(*v.Phrase)
		}
	}
}

// PhraseOf is the phrase in an error, or else one that quotes it.
func PhraseOf(err error) core.Phrase {
	if phrase, ok := errors.AsType[core.Phrase](err); ok {
		return phrase
	}
	return core.Say("config.cause").With("Cause", err.Error())
}

// unknownName adds the typed name to a problem, and then suggests the nearest known name. If none is near
// and the known names are few, it lists them all.
func unknownName(problem core.Phrase, typed string, known []string) core.Phrase {
	const maxListed = 40
	problem = problem.With("Name", quotable(typed))
	if near := Suggest(typed, known); near != "" {
		return DidYouMean(problem, near)
	}
	if len(known) == 0 || len(known) > maxListed {
		return problem
	}
	return core.Say("config.choose_from").WithPhrase("Text", problem).With("Known", strings.Join(known, ", "))
}

// DidYouMean adds to a problem the name that Suggest gave, if it gave one.
func DidYouMean(problem core.Phrase, near string) core.Phrase {
	if near == "" {
		return problem
	}
	return core.Say("config.did_you_mean").WithPhrase("Text", problem).With("Near", near)
}

// quotable cuts a name where it stops looking like one: the rest may be a misplaced secret.
func quotable(name string) string {
	if end := strings.IndexAny(name, ":= "); end >= 0 {
		name = name[:end] + "…"
	}
	if runes := []rune(name); len(runes) > maxJobName {
		return string(runes[:8]) + "…"
	}
	return name
}
