package runner

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// Bounds, in bytes, on what a run puts in an update.
const (
	maxLine    = 200
	maxDetail  = 1 << 10
	maxSummary = 64 << 10
	maxCall    = 128 << 10
	maxAction  = 1 << 20
	maxFile    = 8 << 20
)

// english words phrases for agents and for logs.
var english = locales.For(core.Preferences{})

// clip makes valid text of at most limit bytes, keeping the beginning and the end.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, string(utf8.RuneError))
	if len(text) <= limit {
		return text
	}
	const gap = " […] "
	tail := (limit - len(gap)) / 3
	head := limit - len(gap) - tail
	return strings.ToValidUTF8(text[:head], "") + gap + strings.ToValidUTF8(text[len(text)-tail:], "")
}

// inert leaves a line feed as the only line break, and nothing that steers a terminal or turns
// text around.
func inert(text string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case char == '\n' || char == '\t':
			return char
		case char == '\r' || char == '\u0085' || char == '\u2028' || char == '\u2029':
			return '\n'
		case unicode.IsControl(char) || char > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, char):
			return utf8.RuneError
		}
		return char
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// indent begins every line but the first with a margin.
func indent(text, margin string) string { return strings.ReplaceAll(text, "\n", "\n"+margin) }

// describe is an action without its diff. A command speaks for itself.
func describe(action core.Action) string {
	if action.Command != "" {
		return action.Command
	}
	return strings.TrimSpace(action.Tool + " " + action.Text())
}

// plainFileName keeps what every file system accepts of a name, and its end when it is long.
func plainFileName(name string) string {
	const maxCharacters = 50
	plain := strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) || char == '.' || char == '-' {
			return char
		}
		return '_'
	}, name)
	return string(keepLast([]rune(plain), maxCharacters))
}
