// Package printed reads what a command has printed: as a person would have seen it, and for the lines that say why the
// command failed.
package printed

import (
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
)

var (
	colours = core.LazyRegexp(`\x1b\[[0-?]*[ -/]*[@-~]`)
	// unseen matches text that a progress bar has overwritten, and control characters.
	unseen     = core.LazyRegexp(`(?m)^[^\n]*\r|[\x00-\x08\x0b-\x1f\x7f]`)
	errorWords = core.LazyRegexp(`(?i)error|fatal|fail`)
)

// WithoutColours removes the escape sequences with which programs style their output.
func WithoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colours().ReplaceAllString(text, "")
}

// Plain gives what a terminal would show of a text.
func Plain(text string) string {
	text = strings.ReplaceAll(strings.TrimRight(WithoutColours(text), "\r"), "\r\n", "\n")
	isControl := func(char rune) bool { return unicode.IsControl(char) && char != '\n' && char != '\t' }
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	return unseen().ReplaceAllString(text, "")
}

// NamesError reports whether a line has a word such as error or failed.
func NamesError(line string) bool { return errorWords().MatchString(line) }
