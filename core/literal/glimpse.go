package literal

import "strings"

// isHiddenInProse spares the joiner and the selector that emoji are made with.
func isHiddenInProse(r rune) bool { return r != '\u200D' && r != '\uFE0F' && isHidden(r) }

// Glimpse is the start of a text on one line of at most limit characters. An ellipsis marks a cut.
func Glimpse(text string, limit int) string {
	text, cut := head(text, 4*limit)
	text, cutAgain := head(spellOut(strings.Join(strings.Fields(text), " "), isHiddenInProse), limit)
	if cut || cutAgain {
		text, _ = head(text, limit-1)
		return text + "…"
	}
	return text
}

// head is the first characters of a text, and whether there are more.
func head(text string, count int) (string, bool) {
	for at := range text {
		if count--; count < 0 {
			return text[:at], true
		}
	}
	return text, false
}
