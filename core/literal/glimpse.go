package literal

import "strings"

// isHiddenInProse spares the joiner and the selector that emoji are made with.
func isHiddenInProse(r rune) bool { return r != '\u200D' && r != '\uFE0F' && isHidden(r) }

// Glimpse is the start of a text on one line of at most limit characters. An ellipsis marks a cut.
func Glimpse(text string, limit int) string {
	start := Head(text, 4*limit)
	line := spellOut(strings.Join(strings.Fields(start), " "), isHiddenInProse)
	if start != text || Head(line, limit) != line {
		return Head(line, limit-1) + "…"
	}
	return line
}

// Head is the first count characters of a text.
func Head(text string, count int) string {
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}
