// Package slash parses a line that a person typed into a slash command and its arguments.
package slash

import (
	"strings"
	"unicode"
)

// Line is a command and its arguments, or only text.
type Line struct {
	// Command is in lower case, without its slash.
	Command string
	// Bot is the name after the @ of a command such as /status@NightBot.
	Bot  string
	Text string
}

// Parse takes "/stopAll@NightBot now" apart. A line that begins with a path is only text.
func Parse(text string) Line {
	text = strings.TrimSpace(text)
	word, rest := text, ""
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word, rest = text[:end], strings.TrimSpace(text[end:])
	}
	word, slashed := strings.CutPrefix(word, "/")
	name, bot, _ := strings.Cut(word, "@")
	if !slashed || name == "" || strings.Contains(word, "/") {
		return Line{Text: text}
	}
	return Line{Command: strings.ToLower(name), Bot: bot, Text: rest}
}
