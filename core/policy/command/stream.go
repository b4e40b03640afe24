package command

import (
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// Stream is what is known of a command's input or output. In the zero value nothing is known.
type Stream struct {
	// Text is the whole content, if HasText. It may hold markers.
	Text    string
	HasText bool
	// Lines, if set, lists every line that may be in the stream, or fails. It may walk a tree or start git, so it is
	// called only when a later command uses the lines as arguments.
	Lines func() ([]string, bool)
	// Numbered says that each line starts with a number and a colon.
	Numbered bool
	// Fetched says that it comes from the network.
	Fetched bool
	// Piped says that an input surely comes from a pipe or a here-document.
	Piped bool
}

// TextStream is a stream whose whole text is known.
func TextStream(text string) Stream { return Stream{Text: text, HasText: true} }

// Item gives a marker that stands for any one line of the stream. With split it also stands for any one word of a
// line, as after xargs or an unquoted substitution. If the lines are not known, or could be changed by quoting or
// globbing, the marker stands for any text.
func (s Stream) Item(lists *word.Lists, split bool) string {
	text := strings.TrimSpace(s.Text)
	if s.HasText && (text == word.Name || text == word.Number) {
		return text
	}
	lines, ok := s.lines()
	if s.HasText && word.HasList(text) && !strings.Contains(text, "\n") {
		lines, ok = lists.Choices(text)
	}
	if !ok {
		if split {
			return word.Any
		}
		return word.One
	}
	var items []string
	for _, line := range lines {
		if strings.Contains(line, "\n") || split && strings.ContainsAny(line, `"'\*?`) {
			return word.Any
		}
		items = append(items, line)
		if split && strings.ContainsAny(line, " \t") {
			items = append(items, strings.Fields(line)...)
		}
	}
	return lists.Add(items)
}

func (s Stream) lines() ([]string, bool) {
	switch {
	case s.HasText:
		return strings.Split(strings.TrimSuffix(s.Text, "\n"), "\n"), true
	case s.Lines != nil:
		return s.Lines()
	}
	return nil, false
}

// someLines is the stream after a filter, such as sort or head, that may drop or reorder lines but changes none.
func (s Stream) someLines() Stream {
	if s.HasText && word.MayBeEmpty(strings.TrimSpace(s.Text)) {
		return s
	}
	return Stream{Lines: s.lines, Numbered: s.Numbered}
}
