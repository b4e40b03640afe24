// Package literal makes text from agents safe to show, and shortens it. A character that is unsafe
// is never dropped: it is spelled out, as in ⟨U+202E⟩.
package literal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible is for text that someone approves, such as a command. It spells out every character that
// could hide or disguise a part of it: controls, changes of direction, odd spaces and whatever has no
// width. Line feeds and tabs stay.
func Visible(text string) string { return spellOut(text, isHidden) }

// Prose is for text that is only read, such as a log or a summary. It spells out what could steer a
// terminal or change the direction of writing, and turns every kind of line break into a line feed.
func Prose(text string) string { return spellOut(lineFeeds.Replace(text), isControl) }

var lineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// Line is the start of a text on one line, shortened to limit. It spells out what Visible does,
// except the characters that emoji and some scripts are joined with.
func Line(text string, limit int) string { return Shorten(oneLine(text, limit), limit) }

// oneLine joins the words of a text with spaces. It stops once the line is longer than limit.
func oneLine(text string, limit int) string {
	var words []string
	length := -1
	for word := range strings.FieldsSeq(text) {
		word = spellOut(Head(word, limit+1), isHiddenInLine)
		words = append(words, word)
		length += 1 + Length(word)
		if length > limit {
			break
		}
	}
	return strings.Join(words, " ")
}

func spellOut(text string, isUnsafe func(rune) bool) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || isUnsafe(r) }) {
		return text
	}
	var shown strings.Builder
	shown.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨0x%02X⟩", text[0])
		case isUnsafe(r):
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

func isHiddenInLine(r rune) bool {
	const nonJoiner, joiner, emojiSelector = '\u200C', '\u200D', '\uFE0F'
	return r != nonJoiner && r != joiner && r != emojiSelector && isHidden(r)
}

func isControl(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) ||
		r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}
