// Package literal shows text from agents so that it cannot hide a part of itself.
package literal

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
