package literal

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const ellipsis = "…"

// Length counts UTF-16 units, which is never less than what a chat service counts.
func Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// Head is the first count characters of a text, with no mark for a cut.
func Head(text string, count int) string {
	for at := range text {
		if count <= 0 {
			return text[:at]
		}
		count--
	}
	return text
}

// Shorten gives valid text whose Length is at most limit. It cuts between characters as people see
// them, and marks the cut with an ellipsis.
func Shorten(text string, limit int) string {
	text = valid(text)
	if Length(text) <= limit {
		return text
	}
	end, length := 0, Length(ellipsis)
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		length += Length(characters.Str())
		if length > limit {
			break
		}
		_, end = characters.Positions()
	}
	return text[:end] + ellipsis
}

// Excerpt is Line for sentences: it cuts between words where that loses little, and never inside a
// web address, since half of one would be a link to somewhere else.
func Excerpt(text string, limit int) string {
	line := oneLine(text, limit)
	if Length(line) <= limit {
		return line
	}
	start := strings.TrimSuffix(Shorten(line, limit), ellipsis)
	lastWord := strings.LastIndexByte(start, ' ') + 1
	if lastWord > len(start)/2 || strings.Contains(start[lastWord:], "://") {
		start = start[:lastWord]
	}
	return strings.TrimRight(start, ",;:. ") + ellipsis
}

// Clip gives valid text of at most limit bytes, for storing or sending. Of a longer text it keeps the
// start and the end, where programs print their result.
func Clip(text string, limit int) string {
	text = valid(text)
	if len(text) <= limit {
		return text
	}
	const gap = " […] "
	tail := (limit - len(gap)) / 3
	head := limit - len(gap) - tail
	return strings.ToValidUTF8(text[:head], "") + gap + strings.ToValidUTF8(text[len(text)-tail:], "")
}

func valid(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }

// FirstWord cuts a text at its first white space. The rest keeps its line breaks.
func FirstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if at := strings.IndexFunc(text, unicode.IsSpace); at >= 0 {
		return text[:at], strings.TrimSpace(text[at:])
	}
	return text, ""
}
