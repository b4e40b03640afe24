package config

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// source is the file as it was typed. YAML drops comments, tags and line breaks from a value, and the readers look
// here for what it dropped. Offsets count characters, as a node's Column does.
type source struct {
	text       []rune
	lineStarts []int
}

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

func newSource(text string) source {
	s := source{text: []rune(text), lineStarts: []int{0}}
	for at, r := range s.text {
		if isLineBreak(r) {
			s.lineStarts = append(s.lineStarts, at+1)
		}
	}
	return s
}

// isLineBreak knows the characters at which the YAML parser counts a new line.
func isLineBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

// isPlain reports whether a node is a single value with no quotes, and not a block of text.
func isPlain(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.ScalarNode && node.Style&(quotedStyles|blockStyles) == 0
}

// at gives the character at an offset. Past the end it gives a line break.
func (s source) at(offset int) rune {
	if offset >= len(s.text) {
		return '\n'
	}
	return s.text[offset]
}

// skip gives the first offset, from the given one on, whose character does not match.
func (s source) skip(offset int, matches func(rune) bool) int {
	for offset < len(s.text) && matches(s.text[offset]) {
		offset++
	}
	return offset
}

func (s source) lineEnd(offset int) int {
	return s.skip(offset, func(r rune) bool { return !isLineBreak(r) })
}

// lineOf gives the number of the line that holds an offset.
func (s source) lineOf(offset int) int {
	line, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return line
}

func (s source) between(start, end int) string { return string(s.text[start:end]) }

// restOfLine gives what stands from an offset to the end of its line, without the spaces at the end.
func (s source) restOfLine(offset int) string {
	return strings.TrimRightFunc(s.between(offset, s.lineEnd(offset)), unicode.IsSpace)
}

// start is where a node begins, with its tag and its anchor. A node that was never typed is at the end.
func (s source) start(node *yaml.Node) int {
	if node.Line == 0 || node.Line > len(s.lineStarts) {
		return len(s.text)
	}
	return min(s.lineStarts[node.Line-1]+node.Column-1, len(s.text))
}

// contentStart is where a node begins after its anchor and any named tag.
func (s source) contentStart(node *yaml.Node) int {
	at := s.start(node)
	for node.Anchor != "" && s.at(at) == '&' || node.Style&yaml.TaggedStyle != 0 && s.at(at) == '!' {
		at = s.skip(s.skip(at, isNotSpace), unicode.IsSpace)
	}
	return at
}

// span is where a single value's text stands: with its quotes, and without the line that opens a block.
func (s source) span(node *yaml.Node) (start, end int) {
	start = s.contentStart(node)
	if node.Style&quotedStyles != 0 {
		return start, s.quoteEnd(start)
	}
	if node.Style&blockStyles != 0 {
		start = min(s.lineEnd(start)+1, len(s.text))
	}
	// Without quotes, YAML changes nothing in a value but its white space.
	end = start
	for _, r := range node.Value {
		if isNotSpace(r) {
			end = min(s.skip(end, unicode.IsSpace)+1, len(s.text))
		}
	}
	return start, end
}

func (s source) quoteEnd(start int) int {
	quote := s.at(start)
	for at := start + 1; at < len(s.text); at++ {
		switch r := s.text[at]; {
		case quote == '"' && r == '\\', quote == '\'' && r == quote && s.at(at+1) == quote:
			at++
		case r == quote:
			return at + 1
		}
	}
	return len(s.text)
}

// typedLine is one line of a value, without its indentation.
type typedLine struct {
	number, indent int
	text           string
}

// lines gives those lines of a single value that are not blank. The value's quotes are left out.
func (s source) lines(node *yaml.Node) (lines []typedLine) {
	start, end := s.span(node)
	if node.Style&quotedStyles != 0 {
		start, end = start+1, end-1
	}
	for at := s.skip(start, unicode.IsSpace); at < end; at = s.skip(at, unicode.IsSpace) {
		from := at
		for at < end && !isLineBreak(s.text[at]) {
			at++
		}
		number := s.lineOf(from)
		lines = append(lines, typedLine{number, from - s.lineStarts[number-1], strings.TrimSpace(s.between(from, at))})
	}
	return lines
}

// quoted writes a text so that YAML reads it back unchanged, for the fix in a problem.
func quoted(text string) string {
	if strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
