package cards

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible spells out every character that could hide or disguise a part of a text: controls,
// changes of direction, odd spaces and whatever takes no room. Line breaks and tabs stay.
func Visible(text string) string { return spellOut(text, isHidden) }

func spellOut(text string, isHidden func(rune) bool) string {
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨0x%02X⟩", text[0])
		case isHidden(r):
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		default:
			shown.WriteRune(r)
		}
		text = text[size:]
	}
	return shown.String()
}

func isHidden(r rune) bool {
	const brailleBlank = '\u2800'
	if r < utf8.RuneSelf {
		return r != '\n' && r != '\t' && !unicode.IsPrint(r)
	}
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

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

// room is how much of a card a text may take.
type room struct{ characters, lines int }

func (r room) holds(text string) bool {
	_, more := head(text, r.characters)
	return !more && strings.Count(text, "\n") < r.lines
}

// ends gives as much of the start and the end of a text as fits, and counts the characters between.
// The text must not fit.
func (r room) ends(text string) (start, end string, between int) {
	characters, lines := r.characters/3, max(r.lines/3, 1)
	start, _ = head(text, characters)
	if parts := strings.SplitAfterN(start, "\n", lines+1); len(parts) > lines {
		start = strings.Join(parts[:lines], "")
	}
	rest := text[len(start):]
	from := len(rest)
	for ; from > 0 && characters > 0; characters-- {
		last, size := utf8.DecodeLastRuneInString(rest[:from])
		if last == '\n' {
			if lines--; lines == 0 {
				break
			}
		}
		from -= size
	}
	return strings.TrimSuffix(start, "\n"), rest[from:], utf8.RuneCountInString(rest[:from])
}
